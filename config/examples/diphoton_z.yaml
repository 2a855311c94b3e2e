# Another process, made with MadGraph: mu+ mu- -> two photons and a Z that decays to muons.
# It probes the three-photon-Z and two-photon-two-Z vertices. See docs/madgraph.md.
#   snakemake --cores 2 triphoton --configfile config/examples/diphoton_z.yaml
madgraph:
  process: mu+ mu- > a a z NP<=1, z > mu+ mu-

triphoton:
  generator: madgraph
  energies_tev: [3]
  operators: [T0, T8]
  events: {training: 50000, scan: 100000}
  selection:
    objects: [photon, photon, muon, muon]
    min_pt_over_beam: 0.02
    min_delta_r: 0.1  # the muons of a fast Z are close together
  methods: [pca, cells, optimal]
