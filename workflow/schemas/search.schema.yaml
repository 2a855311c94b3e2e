$schema: https://json-schema.org/draft/2020-12/schema
type: [object, "null"]
additionalProperties: false
properties:
  datasets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: [object, "null"]
      if: {type: object, required: [typical]}
      then: {$ref: "#/$defs/toy"}
      else: {$ref: "#/$defs/file"}
  scores:
    type: object
    propertyNames: {$ref: scores.schema.yaml}
    additionalProperties: {type: [object, "null"]}
    properties:
      autoencoder:
        additionalProperties: false
        properties: {latent: {$ref: "#/$defs/size"}, hidden: {$ref: "#/$defs/size"}}
        type: [object, "null"]
      mixture: &components
        additionalProperties: false
        properties: {components: {$ref: "#/$defs/size"}}
        type: [object, "null"]
      pca: *components
  false_positive_rate: {type: number, minimum: 0.00002, maximum: 0.1}
  paper:
    type: object
    additionalProperties: false
    properties:
      latent: {$ref: "#/$defs/size"}
      patience: {$ref: "#/$defs/size"}
      max_epochs: {type: integer, minimum: 1, maximum: 10000}
      mse_threshold: {$ref: "#/$defs/positive"}
  tags:
    type: object
    additionalProperties: false
    properties:
      window: {type: number, exclusiveMinimum: 0, maximum: 0.5}
      states:
        type: object
        maxProperties: 40
        additionalProperties: {type: [number, "null"], exclusiveMinimum: 0}
  known_states:
    type: object
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      required: [mass_gev, topologies]
      properties:
        mass_gev: {$ref: "#/$defs/positive"}
        width_gev: {type: number, minimum: 0}
        topologies:
          type: array
          items:
            type: string
            pattern: '^(?=\S)(\de ?)?(\dmu ?)?(\dpi ?)?(\dK ?)?(\dp ?)?(\dtrk)?$'
            description: a topology such as '2mu 2pi', with kinds in the order e, mu, pi, K, p, trk
  compression:
    type: object
    additionalProperties: false
    properties:
      momentum_error: {type: number, minimum: 0.000001, maximum: 0.5}
      angle_error_rad: {type: number, minimum: 0.000001, maximum: 0.5}
  decays:
    type: object
    propertyNames: {$ref: "#/$defs/decay_name"}
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      required: [to]
      properties:
        to:
          type: array
          minItems: 2
          maxItems: 6
          items:
            type: string
            pattern: '^((e|mu|pi|K|p)[+-]|\w+)$'
            description: a track (e, mu, pi, K or p, with + or -) or the name of a decay
        mass_gev: {type: [number, "null"], exclusiveMinimum: 0}
        width_gev: {type: number, minimum: 0}
        power_law:
          type: [object, "null"]
          additionalProperties: false
          required: [index, range_gev]
          properties:
            index: {type: number, minimum: -20, maximum: 20}
            range_gev: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/$defs/positive"}}
        above_threshold:
          type: [object, "null"]
          additionalProperties: false
          required: [shape, scale_gev]
          properties: {shape: {$ref: "#/$defs/positive"}, scale_gev: {$ref: "#/$defs/positive"}}
  production:
    type: object
    additionalProperties: false
    properties:
      rapidity_sigma: {type: number, minimum: 0, maximum: 5}
      coherent_fraction: {type: number, minimum: 0, maximum: 1}
      coherent_pt_gev: {type: number, minimum: 0}
      incoherent_pt_gev: {type: number, minimum: 0}
  detector: {$ref: "#/$defs/detector"}
$defs:
  name:
    pattern: '^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$'
    description: a folder's name of up to 60 letters, digits, _ and -
  decay_name:
    pattern: '^[A-Za-z]\w{0,39}$'
    description: a name of up to 40 letters, digits and _
  positive: {type: number, exclusiveMinimum: 0}
  size: {type: integer, minimum: 1, maximum: 512}
  names: {type: [array, "null"], items: {type: string}}
  shares:
    type: [object, "null"]
    propertyNames: {$ref: "#/$defs/decay_name"}
    additionalProperties: {type: [number, "null"], exclusiveMinimum: 0, maximum: 1}
  detector:
    type: object
    additionalProperties: false
    properties:
      momentum_resolution: {type: number, minimum: 0, maximum: 0.2}
      angle_resolution_rad: {type: number, minimum: 0, maximum: 0.2}
      momentum_scale: {type: number, minimum: 0.5, maximum: 2}
      min_pt_gev: {type: number, minimum: 0}
      max_abs_eta: {$ref: "#/$defs/positive"}
  file:
    additionalProperties: false
    properties:
      data: {type: string, minLength: 1}
      reference: {type: [string, "null"], minLength: 1}
      particle: {enum: [electron, muon, pion, kaon, proton, null]}
      columns: {type: [object, "null"], additionalProperties: {type: string}}
      tree: {type: [string, "null"]}
      blind_to: {$ref: "#/$defs/names"}
  toy:
    additionalProperties: false
    properties:
      events: {type: integer, minimum: 1, maximum: 20000000}
      reference_events: {type: integer, minimum: 0, maximum: 400000}
      typical: {$ref: "#/$defs/shares"}
      signals: {$ref: "#/$defs/shares"}
      data_detector: {$ref: "#/$defs/detector"}
      blind_to: {$ref: "#/$defs/names"}
      injection:
        type: [object, "null"]
        additionalProperties: false
        required: [events, trials]
        properties:
          events: {type: array, minItems: 1, maxItems: 50, items: {type: integer, minimum: 1, maximum: 2000}}
          trials: {type: integer, minimum: 1, maximum: 1000}
