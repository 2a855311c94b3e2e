# The built-in generator of three photons.

TRIPHOTON_GENERATE = Stage(
    "triphoton_generate.py", lambda w: STUDIES.run(w).generation(w.role, int(w.chunk))
)


rule triphoton_generate:
    """Weighted events with every operator's terms, through the detector."""
    input:
        clock=TRIPHOTON_GENERATE.clock,
    output:
        # They are made in a second, and would be most of the results. `--notemp` keeps them.
        table=temp("results/{study}/{energy}tev/{run}events/{role}-{chunk}.parquet"),
    log:
        "results/logs/{study}/{energy}tev/{run}generate-{role}-{chunk}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(250),
        runtime=minutes(3),
    params:
        settings=TRIPHOTON_GENERATE.settings,
        stamp=TRIPHOTON_GENERATE.stamp,
    script:
        "../scripts/triphoton_generate.py"
