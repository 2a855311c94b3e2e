# What a run shows: one page with everything, and the headlines on the terminal.
from offaxis.pipeline.resources import stop_polling
from offaxis.pipeline.terminal import keep_brief
from offaxis.pipeline.tracking import OUTDATED, set_aside_outdated
from offaxis.present.findings import headlines

LIMIT_RESULTS = [path for study in STUDIES.plans for path in STUDIES.results(study)]
ALL_RESULTS = [*OWN_SEARCH_RESULTS, *LIMIT_RESULTS, *TOY_RESULTS]


# The overview page of `snakemake --report`.
report: "../resources/captions/workflow.rst"


REPORT = Stage(
    "report.py",
    lambda w: {
        "config": CONFIG.tree,
        "template": ROOT / "workflow/resources/report.html.j2",
        "captions": ROOT / "workflow/resources/captions",
    },
)


rule report:
    """One page with the findings, every figure and table, and what made them."""
    input:
        results=ALL_RESULTS,
        clock=REPORT.clock,
    output:
        page="results/report.html",
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=REPORT.settings,
        stamp=REPORT.stamp,
    script:
        "../scripts/report.py"


keep_brief(workflow, when_idle=print_headlines)


onstart:
    stop_polling(workflow)
    wanted, remade = outputs_of(workflow.dag.jobs), outputs_of(workflow.dag.needrun_jobs())
    if moved := set_aside_outdated(wanted, remade):
        print(f"Moved {len(moved)} files of an earlier config to {OUTDATED}/.", file=sys.stderr)


onsuccess:
    print_headlines()
