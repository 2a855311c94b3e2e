from offaxis.pipeline.conversions import Conversions

CONVERSIONS = Conversions()


rule convert:
    """Turn a user's file, of any format, into an event table."""
    output:
        table="results/events/{file}.parquet",
    log:
        "results/logs/convert/{file}.log",
    wildcard_constraints:
        file=r"\w+-[0-9a-f]{10}",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: CONVERSIONS.settings[wildcards.file],
    script:
        "../scripts/convert.py"
