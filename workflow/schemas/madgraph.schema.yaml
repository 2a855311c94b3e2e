$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  scan: {enum: [reweight, separate]}
  # MadGraph lowers a request for more than a million events to that.
  events_per_job: {type: integer, minimum: 1, maximum: 1000000}
  madgraph_path: &path {type: [string, "null"]}
  delphes_path: *path
  delphes_card_path: *path
  model_path: *path
  restriction: {type: [string, "null"], pattern: '^\w+\Z'}
  process: &lines {type: [string, array, "null"], items: {type: string}}
  sm_process: *lines
  signal_process: *lines
  parameters: {type: object, additionalProperties: {type: [number, "null"]}}
  run_card: {type: object, additionalProperties: {type: [number, string, boolean, "null"]}}
  coefficients:
    type: object
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      properties:
        parameter: {type: string}
        unit: {type: number, exclusiveMinimum: 0}
