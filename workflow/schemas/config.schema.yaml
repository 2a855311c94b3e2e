$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0}
  triphoton: {$ref: triphoton.schema.yaml}
  madgraph: {$ref: madgraph.schema.yaml}
  search: {$ref: search.schema.yaml}
