# Another process, made with MadGraph: mu+ mu- -> two photons and a Z that decays to muons.
# It probes the three-photon-Z and two-photon-two-Z vertices. See docs/madgraph.md.
#   snakemake --cores 2 triphoton --configfile config/examples/diphoton_z.yaml
madgraph:
  process: mu+ mu- > a a z NP<=1, z > mu+ mu-
  sm_process: mu+ mu- > a a z NP=0, z > mu+ mu-

triphoton:
  generator: madgraph
  energies_tev: [3]
  operators: [T0, T8]
  scan:
    half_widths: {3: {T0: 0.6, T8: 0.04}}
  events: {training: 10000, scan: 10000}
  selection:
    objects: [photon, photon, muon, muon]
    min_pt_over_beam: 0.02
    min_delta_r: 0.1  # the muons of a fast Z are close together
  training_cuts: {min_pt_gev: 30, min_delta_r: 0.1}
  # Few bins, as the samples are small and about a hundred events are expected.
  methods: [pca, cells, optimal]
  cells: {count: 32}
  optimal: {bins: [4, 4]}
