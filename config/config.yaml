# The defaults. Put what you change in a file of your own: snakemake --configfile my.yaml
# Every key is described in config/README.md.
seed: 1

triphoton:
  generator: builtin  # or madgraph
  energies_tev: [3, 10, 14, 30]
  # Conservative, then optimistic. At other energies: 10 (sqrt(s) / 10 TeV)^2.
  luminosities_per_ab: {3: [1], 10: [10], 14: [10, 20], 30: [10, 90]}
  operators: [T0, T2, T5, T7, T8, T9]
  methods: [cut_based, pca, autoencoder, pca_shape, autoencoder_shape, cells, optimal]
  significances: [2, 3, 5]
  events: {training: 600000, signal: 100000, scan: 1000000}
  samples: null  # a sample sheet; its rows replace the generated samples

  selection:
    objects: [photon, photon, photon]
    min_pt_gev: 0
    max_abs_eta: 2.5
    # The fit region, in which scan, background and observed events are counted.
    min_pt_over_beam: 0.1
    min_delta_r: 0.4
  training_cuts: {min_pt_gev: 10, max_abs_eta: 2.5, min_delta_r: 0.4}  # in the generator
  detector:  # the photons of Delphes's muon-collider card; each band starts with its upper |eta|
    constant_term: 0.01
    stochastic_term: [[0.78, 0.156], [0.83, 0.175], [2.5, 0.151]]
    efficiency: [[0.7, 0.94], [2.5, 0.90]]
    towers: [[1.2, 0.003, 0.2], [2.5, 0.02, 0.8]]
    min_energy_gev: 2
    isolation_delta_r: 0.1
    isolation_max_ratio: 0.2

  scan:
    points: 21
    cut_operator: T0
    half_widths:  # in TeV^-4; derived from the expected limit where there is none
      3: {T0: 0.3, T2: 0.5, T5: 0.06, T7: 0.1, T8: 0.01, T9: 0.016}
      10: {T0: 1.5e-3, T2: 2.0e-3, T5: 3.0e-4, T7: 5.0e-4, T8: 5.0e-5, T9: 8.0e-5}
      14: {T0: 5.0e-4, T2: 8.0e-4, T5: 1.0e-4, T7: 1.5e-4, T8: 1.5e-5, T9: 2.0e-5}
      30: {T0: 5.0e-5, T2: 8.0e-5, T5: 8.0e-6, T7: 1.5e-5, T8: 1.5e-6, T9: 2.0e-6}

  cut_based: {min_pt_over_beam: 0.12, min_gram_determinant: 3.0e-5}
  pca: {components: 4, cut_step: 0.2, cuts: {}}  # the paper's cuts: {3: 4.2, 10: 4.8, 14: 4.8, 30: 4.8}
  autoencoder: {latent: 4, hidden: 32, rate: 0.001, start_seed: 0}
  cells: {count: 512}
  optimal: {ratios: auto, bins: [20, 12]}
  replicas: 7  # trainings of each method, whose scatter enters the errors

  systematics:
    luminosity: 0.01
    photon_efficiency: 0.01  # of each photon
    energy_scale: 0.002
    background: 0.02
    simulation: true
  toys: 4000
  pairs: [[T0, T2], [T8, T9], [T0, T8], [T5, T9]]
  workspace: {method: null, operator: null, coefficient: null}
