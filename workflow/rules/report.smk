from offaxis.present.findings import headlines

REPORT = "results/report.html"


# The overview page of `snakemake --report`.
report: "../resources/captions/workflow.rst"


rule report:
    """One page with the findings, every figure and table, and what made them."""
    input:
        results=[*TRIPHOTON_RESULTS, *SEARCH_RESULTS],
    output:
        page=REPORT,
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings={
            "config": CONFIG,
            "template_path": str(ROOT / "workflow/resources/report.html.j2"),
            "captions_path": str(ROOT / "workflow/resources/captions"),
        },
    script:
        "../scripts/report.py"


onsuccess:
    # Only what this run has brought up to date: other results on disk may be stale.
    current = {str(path) for job in workflow.dag.jobs for path in job.output}
    results = [Path(path) for path in [*TRIPHOTON_RESULTS, *SEARCH_RESULTS] if path in current]
    print(headlines(results), flush=True)
    if REPORT in current:
        print(f"\nEvery figure and table: {REPORT}\n", flush=True)
