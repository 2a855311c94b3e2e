# offaxis: look for new physics by learning what ordinary collisions look like.


include: "workflow/rules/common.smk"
include: "workflow/rules/convert.smk"
include: "workflow/rules/madgraph.smk"
include: "workflow/rules/triphoton.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/resources.smk"


rule all:
    default_target: True
    input:
        TRIPHOTON_RESULTS,
        SEARCH_RESULTS,
        REPORT,


rule triphoton:
    input:
        TRIPHOTON_RESULTS,


rule search:
    input:
        SEARCH_RESULTS,


track_changes(workflow)
