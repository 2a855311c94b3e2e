# The defaults. Put what you change in a file of your own: snakemake --configfile my.yaml
# Every key is described in config/README.md.
seed: 1

# The limit study of arXiv:2304.01505. Its other keys come from `study_defaults`.
triphoton:
  beams: [mu+, mu-]  # or [e+, e-], [p, p]
  generator: builtin  # or madgraph
  energies_tev: [3, 10, 14, 30]
  # Conservative, then optimistic. At other energies: 10 (sqrt(s) / 10 TeV)^2.
  luminosities_per_ab: {3: [1], 10: [10], 14: [10, 20], 30: [10, 90]}
  operators: [T0, T2, T5, T7, T8, T9]
  methods: [cut_based, pca, autoencoder, pca_shape, autoencoder_shape, cells, optimal]
  baseline: pca
  pca: {cut_step: 0.2}  # the paper's cuts are {3: 4.2, 10: 4.8, 14: 4.8, 30: 4.8}
  autoencoder: {inputs: pt, latent: 1, steps: 256}  # the objects' pT; all features of a lone one
  events: {training: 600000, signal: 100000, scan: 1000000}
  selection: {objects: [photon, photon, photon], min_pt_over_beam: 0.1, min_delta_r: 0.4}
  scan:
    cut_operator: T0
    half_widths:  # in TeV^-4
      3: {T0: 0.3, T2: 0.5, T5: 0.06, T7: 0.1, T8: 0.01, T9: 0.016}
      10: {T0: 1.5e-3, T2: 2.0e-3, T5: 3.0e-4, T7: 5.0e-4, T8: 5.0e-5, T9: 8.0e-5}
      14: {T0: 5.0e-4, T2: 8.0e-4, T5: 1.0e-4, T7: 1.5e-4, T8: 1.5e-5, T9: 2.0e-5}
      30: {T0: 5.0e-5, T2: 8.0e-5, T5: 8.0e-6, T7: 1.5e-5, T8: 1.5e-6, T9: 2.0e-6}
  pairs: [[T0, T2], [T8, T9], [T0, T8], [T5, T9]]

# Further limit studies, as NAME: {the same keys}. Each is a target, and writes results/NAME/.
studies: {}

# What every limit study starts from.
study_defaults:
  beams: null
  isr: false
  polarisations: [[0, 0]]  # of each beam, -1 for left-handed; runs share the luminosity equally
  generator: null
  samples: null  # a sample sheet; its rows replace the generated samples
  energies_tev: []
  luminosities_per_ab: {}
  operators: []
  methods: [pca, cells, optimal]
  baseline: null  # the method that gains are measured against; null: the first that counts
  significances: [2, 3, 5]
  events: {training: 100000, signal: 10000, scan: 400000}
  madgraph: {}  # over the top-level `madgraph`

  selection:  # each study names its `objects`
    min_pt_gev: 0
    max_abs_eta: 2.5
    # The fit region, in which scan, background and observed events are counted.
    min_pt_over_beam: 0
    min_delta_r: 0
    cuts: []
    features: []
  channels: {}  # NAME: changes to `selection`. An event joins the first channel that takes it
  training_cuts: {min_pt_gev: 10, max_abs_eta: 2.5, min_delta_r: 0.4}  # in the generator
  detector:  # the photons of Delphes's muon-collider card; each band starts with its upper |eta|
    constant_term: 0.01
    stochastic_term: [[0.78, 0.156], [0.83, 0.175], [2.5, 0.151]]
    efficiency: [[0.7, 0.94], [2.5, 0.90]]
    towers: [[1.2, 0.003, 0.2], [2.5, 0.02, 0.8]]
    min_energy_gev: 2
    isolation_delta_r: 0.1
    isolation_max_ratio: 0.2

  scan: {points: 21, cut_operator: null, half_widths: {}}

  cut_based: {min_pt_over_beam: 0.12, min_gram_determinant: 3.0e-5}
  pca: {components: 4, cut_step: 0.05, cuts: {}}
  autoencoder: {latent: 2, hidden: 16, loss: distance}
  cells: {count: 512}
  optimal: {ratios: auto, bins: 480}
  replicas: 7  # trainings of each method, whose scatter enters the errors

  systematics:
    luminosity: 0.01
    photon_efficiency: 0.01  # of each object
    electron_efficiency: 0.01
    muon_efficiency: 0.01
    tau_efficiency: 0.03
    jet_efficiency: 0.01
    energy_scale: 0.002
    background: 0.02  # of each process's SM cross section
    shape: 0.05  # a tilt of the SM, for each standard deviation in ln pT of the softest object
    simulation: true
  toys: 4000
  pairs: null  # for contours; null: the pairs of the first four operators
  workspace: {method: null, operator: null, coefficient: null}

  # Unitarity in VV -> VV asks |f| s^2 <= `unitarity` (arXiv:2004.05174). The references are the
  # 95% CL limits of CMS as of November 2022. ATLAS has tighter ones (arXiv:2208.12741, 2603.18630).
  coefficients:
    T0:
      {label: "f_{T,0}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 7.53982,
       reference: {lower: -0.12, upper: 0.11, source: CMS, year: 2022}}
    T1:
      {label: "f_{T,1}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 15.0796,
       reference: {lower: -0.12, upper: 0.13, source: CMS, year: 2022}}
    T2:
      {label: "f_{T,2}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 23.1995,
       reference: {lower: -0.28, upper: 0.28, source: CMS, year: 2022}}
    T5:
      {label: "f_{T,5}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 14.5104,
       reference: {lower: -0.5, upper: 0.5, source: CMS, year: 2022}}
    T6:
      {label: "f_{T,6}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 21.5423,
       reference: {lower: -0.4, upper: 0.4, source: CMS, year: 2022}}
    T7:
      {label: "f_{T,7}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 58.0416,
       reference: {lower: -0.9, upper: 0.9, source: CMS, year: 2022}}
    T8:
      {label: "f_{T,8}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 4.71239,
       reference: {lower: -0.43, upper: 0.43, source: CMS, year: 2022}}
    T9:
      {label: "f_{T,9}/Λ^{4}", unit: TeV^-4, dimension: 8, unitarity: 10.7712,
       reference: {lower: -0.92, upper: 0.92, source: CMS, year: 2022}}

# Used by each study with `generator: madgraph`. See docs/madgraph.md.
madgraph:
  scan: null                      # amplitudes for lepton beams, else reweight; or separate
  detector: delphes               # or builtin
  events_per_job: null            # larger samples are split over jobs; null: by `scan`
  madgraph_path: null             # your own mg5_aMC; null installs it from conda-forge
  delphes_path: null              # your own DelphesLHEF; likewise
  delphes_card_path: null         # null: a muon-collider detector with no jets
  model_path: null                # a UFO folder; null: the SM with O_T0 to O_T9
  restriction: null               # NAME of the model's restrict_NAME.dat
  process: null                   # SM and operators, with one insertion; null: three photons
  backgrounds: {}                 # NAME: process lines
  sm_process: null                # for MadEvent: the SM alone; null: `process` at zero
  signal_process: null            # for MadEvent: the quadratic term alone; null: no such sample
  parameters: {}                  # of the param card; else aEWM1 is 127.9, and coefficients 0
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

search:
  # Each dataset gets a folder, results/search/NAME/. Set one to null to drop it. Your own file:
  #   my_run: {data: path/to/file, reference: null, particle: muon}
  datasets:
    paper_toy:
      events: 100000                # typical events inside the acceptance
      typical: {jpsi: 0.5, psi2s: 0.5}    # shares of `events`; the names are those of `decays`
      signals: {X3872: 0.00333, X6900_4mu: 0.00333, X6900_5track: 0.00333}    # added on top
      blind_to: [X(3872), X(6900)]  # known states that the scan has to discover unaided
    realistic_toy:
      events: 100000
      typical:
        jpsi: 0.55
        psi2s: 0.20
        continuum_2mu: 0.18
        continuum_2mu2pi: 0.05
        continuum_jpsi2pi: 0.02
        continuum_4mu: 0.005
        continuum_5track: 0.005
      signals: {X3872: 0.00333, X6900_4mu: 0.00333, X6900_5track: 0.00333}
      blind_to: [X(3872), X(6900)]
      injection: {events: [20, 40, 60, 75], trials: 5}

  # Per-event flags: any scores of offaxis/scores/, with their settings.
  scores:
    autoencoder: {latent: 6, hidden: 24}
    mixture: {components: 8}
  false_positive_rate: 0.001        # an event is flagged when its p-value is at most this
  paper: {latent: 8, patience: 10, max_epochs: 200, mse_threshold: 10}

  # A lepton pair within `window` (relative) of one of these masses, in GeV, tags its event.
  tags:
    window: 0.03
    states: {J/psi: 3.0969, psi(2S): 3.6861, Upsilon(1S): 9.4604, Z: 91.188}

  # Peaks are named after the scan, from the Particle Data Group's tables. Add a state, as in
  #   Y(5000): {mass_gev: 5.0, width_gev: 0.02, topologies: [2mu 2pi]}
  known_states: {}

  # The largest error of any track in the compressed file.
  compression: {momentum_error: 0.003, angle_error_rad: 0.0005}

  # The toys. A decay goes `to` tracks (e, mu, pi, K, p with + or -), to gamma or to other decays.
  decays:
    jpsi: {mass_gev: 3.0969, to: [mu+, mu-]}
    psi2s: {mass_gev: 3.6861, to: [jpsi, pi+, pi-]}
    X3872: {mass_gev: 3.8716, to: [jpsi, pi+, pi-]}
    X3872_rho: {mass_gev: 3.8716, to: [jpsi, rho]}    # not in the default toys
    rho: {mass_gev: 0.7753, width_gev: 0.149, to: [pi+, pi-]}
    X6900_4mu: {mass_gev: 6.9, width_gev: 0.05, to: [jpsi, jpsi]}
    X6900_5track: {mass_gev: 6.9, width_gev: 0.05, to: [mu+, mu-, mu+, pi+, pi-]}
    continuum_2mu: {power_law: {index: 4, range_gev: [2, 10]}, to: [mu+, mu-]}
    continuum_2mu2pi: {power_law: {index: 4, range_gev: [2, 10]}, to: [mu+, mu-, pi+, pi-]}
    continuum_4mu: {power_law: {index: 4, range_gev: [2, 10]}, to: [mu+, mu-, mu+, mu-]}
    continuum_5track: {power_law: {index: 4, range_gev: [2, 10]}, to: [mu+, mu-, mu+, pi+, pi-]}
    continuum_jpsi2pi: {above_threshold: {shape: 2.5, scale_gev: 0.3}, to: [jpsi, pi+, pi-]}
  production:
    rapidity_sigma: 1.5
    coherent_fraction: 0.8          # the parent's pT follows one of two Rayleigh distributions
    coherent_pt_gev: 0.04
    incoherent_pt_gev: 0.35
  detector:
    momentum_resolution: 0.01       # relative
    angle_resolution_rad: 0.001
    momentum_scale: 1.0
    min_pt_gev: 0.1
    max_abs_eta: 2.5
    photon_resolution: 0.02         # of the energy, relative
    min_photon_energy_gev: 0.05
