# Where each rule runs on a cluster, and with how much memory and time. See docs/slurm.md.
from offaxis.pipeline.resources import set_resources


# These take a few seconds and under 250 MB at any sample size, or need the network.
localrules:
    madgraph_install,
    triphoton_cut_scan,
    triphoton_parabolas,
    triphoton_limits,
    triphoton_combinations,
    triphoton_tables,
    triphoton_pca_tables,
    triphoton_limit_tables,
    triphoton_pca_figures,
    triphoton_scan_figures,
    triphoton_limit_figures,
    search_performance,
    search_figures,
    search_injection_figure,


set_resources(workflow, has_own_process=bool(STUDY and STUDY.has_own_process))
