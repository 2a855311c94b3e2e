$schema: https://json-schema.org/draft/2020-12/schema
description: One row of the sample sheet. Each description completes "It must be ...".
type: object
required: [sqrt_s_tev, role, path]
properties:
  sqrt_s_tev:
    description: the collision energy in TeV, above 0 and at most 200
    type: number
    exclusiveMinimum: 0
    maximum: 200
  role:
    description: training, signal, scan, background or observed
    enum: [training, signal, scan, background, observed]
  path:
    description: a file of events, relative to the sheet or to the working folder
    type: string
  operator:
    description: the name of the operator, of at most 60 characters
    type: string
    maxLength: 60
  coefficient:
    description: the operator's coefficient in this sample, 0 for the Standard Model
    type: number
  cross_section_pb:
    description: the cross section of the whole sample in pb, before any selection, above 0
    type: number
    exclusiveMinimum: 0
  weight:
    description: the name of a weight in the file
    type: string
  process:
    description: a name shared by the files of one process
    type: string
  detector:
    description: builtin or none
    enum: [builtin, none]
