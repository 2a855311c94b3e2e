# All eight operators at a muon collider, in two channels. See docs/madgraph.md.
#   snakemake --cores 2 muon_collider --configfile config/examples/muon_collider.yaml
studies:
  muon_collider:
    beams: [mu+, mu-]
    isr: true
    energies_tev: [3, 10]
    luminosities_per_ab: {3: [1], 10: [10]}
    operators: [T0, T1, T2, T5, T6, T7, T8, T9]
    methods: [pca, cells, optimal]
    baseline: pca  # in the first channel: the paper's cut on three photons
    pca: {cut_step: 0.2}
    generator: madgraph
    madgraph:
      detector: builtin
      process: mu+ mu- > a a a NP<=1
      backgrounds:  # with NP<=1, the operators act in these too
        neutrinos: mu+ mu- > vl vl~ a a NP<=1
        forward_muons: mu+ mu- > mu+ mu- a a NP<=1
      run_card: {ptl: 0.1}  # forward muons down to their mass, which the model leaves out
    selection: {min_pt_over_beam: 0.1, min_delta_r: 0.4}
    channels:
      three_photons: {objects: [photon, photon, photon]}
      two_photons:
        objects: [photon, photon, missing]
        # The first cut lies far beyond what the resolution can fake in mu+ mu- -> two photons.
        cuts: ["missing.pt > 0.1 * photon1.pt", "count(muon) == 0"]
