# Used with `triphoton.generator: madgraph`. See docs/madgraph.md.
madgraph:
  scan: reweight                  # or separate: a run for each scan point, as in the paper
  events_per_job: 50000           # larger samples are split over jobs
  madgraph_path: null             # your own mg5_aMC; null installs it from conda-forge
  delphes_path: null              # your own DelphesLHEF; likewise
  delphes_card_path: null         # null: photons, muons and missing momentum at a muon collider
  model_path: null                # a UFO folder; null: e, mu, photon and Z with O_T0 to O_T9
  restriction: null               # NAME of the model's restrict_NAME.dat
  process: null                   # SM and operators, with one insertion; null: three photons
  sm_process: null                # the SM alone; null: `process` with the coefficients at zero
  signal_process: null            # the quadratic term alone; null: no signal-only sample
  parameters: {aEWM1: 127.9}      # fixed entries of the param card, by name
  run_card: {}                    # entries of the run card, such as {ptl: 20}
  coefficients:                   # the model's parameter is `unit` times the coefficient
    T0: {parameter: FT0, unit: 1.0e-12}   # TeV^-4 to GeV^-4
    T1: {parameter: FT1, unit: 1.0e-12}
    T2: {parameter: FT2, unit: 1.0e-12}
    T5: {parameter: FT5, unit: 1.0e-12}
    T6: {parameter: FT6, unit: 1.0e-12}
    T7: {parameter: FT7, unit: 1.0e-12}
    T8: {parameter: FT8, unit: 1.0e-12}
    T9: {parameter: FT9, unit: 1.0e-12}
