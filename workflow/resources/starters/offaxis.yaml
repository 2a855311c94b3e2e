# Your changes to the defaults. `offaxis run` reads this file from the current folder.
# Remove the `# ` before a line to change it, and before the lines that it is indented under.
# Every key is described in config/README.md of the source.
seed: 1

## Limits on couplings. `triphoton: null` switches this study off.
# triphoton:
#   generator: builtin                 # or madgraph
#   energies_tev: [3, 10, 14, 30]
#   luminosities_per_ab: {3: [1], 10: [10], 14: [10, 20], 30: [10, 90]}
#   operators: [T0, T2, T5, T7, T8, T9]
#   events: {training: 600000, scan: 1000000}
#   samples: samples.tsv               # your own files, in place of generated samples
#   selection:
#     objects: [photon, photon, photon]

## The search for new states. Each dataset gets a folder, results/search/NAME/.
# search:
#   datasets:
#     paper_toy: null                  # null drops a dataset
#     realistic_toy: null
#     my_run:
#       data: events.csv               # a file, "a/glob/*.root", a folder or a list
#       particle: muon                 # the tracks' kind, if the file lacks it; or one for each
#       reference: null                # a signal-free sample to train on, if you have one
