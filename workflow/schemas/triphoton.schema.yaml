$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  positive: &positive {type: number, exclusiveMinimum: 0}
  not_negative: &not_negative {type: number, minimum: 0}
  fraction: &fraction {type: number, minimum: 0, maximum: 0.5}
  eta: &eta {type: number, exclusiveMinimum: 0, maximum: 10}
  delta_r: &delta_r {type: number, minimum: 0, maximum: 3}
  name: &name {type: string, minLength: 1}
  energy_key: &energy_key {pattern: '^[0-9]+(\.[0-9]+)?$', description: an energy in TeV}
  events: &events {type: integer, minimum: 1000, maximum: 50000000}
type: [object, "null"]
additionalProperties: false
properties:
  generator: {enum: [builtin, madgraph]}
  energies_tev:
    type: array
    uniqueItems: true
    items: {type: number, minimum: 0.05, maximum: 200}
  luminosities_per_ab:
    type: object
    propertyNames: *energy_key
    additionalProperties:
      type: array
      minItems: 1
      uniqueItems: true
      items: {type: number, minimum: 1.0e-6, maximum: 10000}
  operators: {type: array, minItems: 1, uniqueItems: true, items: *name}
  methods: {type: array, minItems: 1, uniqueItems: true, items: *name}
  significances:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, minimum: 1, maximum: 10}
  events:
    type: object
    additionalProperties: false
    properties: {training: *events, signal: *events, scan: *events}
  samples: {type: [string, "null"], minLength: 1}
  selection:
    type: object
    additionalProperties: false
    properties:
      objects:
        type: array
        minItems: 1
        maxItems: 8
        items: {enum: [photon, electron, muon, lepton, tau, jet, missing]}
        contains: {not: {const: missing}}
      min_pt_gev: *not_negative
      max_abs_eta: *eta
      min_pt_over_beam: {type: number, minimum: 0, exclusiveMaximum: 1}
      min_delta_r: *delta_r
  training_cuts:
    type: object
    additionalProperties: false
    properties: {min_pt_gev: *positive, max_abs_eta: *eta, min_delta_r: *delta_r}
  detector:
    type: object
    additionalProperties: false
    properties:
      constant_term: {type: number, minimum: 0, maximum: 0.2}
      stochastic_term:
        type: array
        minItems: 1
        items: {type: array, minItems: 2, maxItems: 2, prefixItems: [*eta, *not_negative]}
      efficiency:
        type: array
        minItems: 1
        items:
          type: array
          minItems: 2
          maxItems: 2
          prefixItems: [*eta, {type: number, minimum: 0, maximum: 1}]
      towers:
        type: array
        minItems: 1
        items: {type: array, minItems: 3, maxItems: 3, items: *positive}
      min_energy_gev: *positive
      isolation_delta_r: *delta_r
      isolation_max_ratio: *not_negative
  scan:
    type: object
    additionalProperties: false
    properties:
      points: {type: integer, minimum: 3, maximum: 201}
      cut_operator: *name
      half_widths:
        type: object
        propertyNames: *energy_key
        additionalProperties:
          type: [object, "null"]
          additionalProperties: {type: [number, "null"], exclusiveMinimum: 0}
  cut_based:
    type: object
    additionalProperties: false
    properties:
      min_pt_over_beam: {type: number, minimum: 0, exclusiveMaximum: 0.66}
      min_gram_determinant: *not_negative
  pca:
    type: object
    additionalProperties: false
    properties:
      components: {type: integer, minimum: 1}
      cut_step: {type: number, minimum: 0.02, maximum: 2}
      cuts: {type: object, propertyNames: *energy_key, additionalProperties: *positive}
  autoencoder:
    type: object
    additionalProperties: false
    properties:
      latent: {type: integer, minimum: 1, maximum: 64}
      hidden: {type: integer, minimum: 1, maximum: 1024}
      rate: {type: number, exclusiveMinimum: 0, maximum: 0.1}
      start_seed: {type: [integer, "null"], minimum: 0}
  cells:
    type: object
    additionalProperties: false
    properties: {count: {type: integer, minimum: 1, maximum: 4096}}
  optimal:
    type: object
    additionalProperties: false
    properties:
      ratios: {enum: [auto, learned]}
      bins: {type: array, minItems: 2, maxItems: 2, items: {type: integer, minimum: 2, maximum: 60}}
  replicas: {type: integer, minimum: 2, maximum: 50}
  systematics:
    type: object
    additionalProperties: false
    properties:
      luminosity: *fraction
      photon_efficiency: *fraction
      energy_scale: {type: number, minimum: 0, maximum: 0.03}
      background: *fraction
      simulation: {type: boolean}
  toys: {type: integer, minimum: 1000, maximum: 20000}
  pairs:
    type: array
    items: {type: array, minItems: 2, maxItems: 2, uniqueItems: true, items: *name}
  workspace:
    type: object
    additionalProperties: false
    properties:
      method: {type: [string, "null"]}
      operator: {type: [string, "null"]}
      coefficient: {type: [number, "null"], not: {const: 0}}
