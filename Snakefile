# offaxis: look for new physics by learning what ordinary collisions look like.


include: "workflow/rules/common.smk"
include: "workflow/rules/convert.smk"
# Limits: samples -> select -> train -> fill -> choose bins -> fit -> tables and figures.
include: "workflow/rules/triphoton.smk"
include: "workflow/rules/madgraph.smk"
include: "workflow/rules/madevent.smk"
include: "workflow/rules/limits_methods.smk"
include: "workflow/rules/limits_fits.smk"
include: "workflow/rules/limits_tables.smk"
include: "workflow/rules/limits_figures.smk"
include: "workflow/rules/limits_paper.smk"
# Search: events -> spectra -> states, and flags for single events.
include: "workflow/rules/search.smk"
include: "workflow/rules/search_flags.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        ALL_RESULTS,
        "results/report.html",


rule search:
    input:
        SEARCH_RESULTS,


# Each limit study is a target.
for study in {"triphoton", *STUDIES.plans}:

    rule:
        name:
            study
        input:
            STUDIES.results(study) if study in STUDIES.plans else [],
