# The user's files, for both jobs.


CONVERT = Stage("convert.py", lambda w: CONVERSIONS.settings[w.file])


rule convert:
    """Turn a user's file, of any format, into an event table."""
    input:
        clock=CONVERT.clock,
    output:
        table="results/events/{file}.parquet",
    log:
        "results/logs/convert/{file}.log",
    wildcard_constraints:
        file=r"\w+-[0-9a-f]{10}",
    priority: 10
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(230),
        runtime=minutes(1, 0.1, per=file_mb),
    params:
        settings=CONVERT.settings,
        stamp=CONVERT.stamp,
    script:
        "../scripts/convert.py"


MERGE = Stage("merge.py", lambda w: CONVERSIONS.merged[w.files])


rule merge:
    """Join the tables of a dataset's files, and mark the rows that repeat a collision."""
    input:
        tables=lambda wildcards: CONVERSIONS.merged[wildcards.files],
        clock=MERGE.clock,
    output:
        table="results/events/merged/{files}.parquet",
    log:
        "results/logs/merge/{files}.log",
    wildcard_constraints:
        files=r"[\w-]+",
    priority: 10
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(230, 2, most=4000),
        runtime=minutes(1, 0.05),
    params:
        stamp=MERGE.stamp,
    script:
        "../scripts/merge.py"
