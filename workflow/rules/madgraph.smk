# The paper's own route to samples: MadGraph, then Delphes.
from offaxis.pipeline.madgraph_runs import MadGraphRuns

MADGRAPH = MadGraphRuns(CONFIG, STUDY, ROOT)
madgraph_samples = exit_on_input_error()(MADGRAPH.samples)


rule madgraph_install:
    output:
        note="results/madgraph/programs/{program}.txt",
    log:
        "results/logs/madgraph/install_{program}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: MADGRAPH.program(wildcards.program),
    script:
        "../scripts/madgraph_install.py"


rule madgraph_compile:
    input:
        program="results/madgraph/programs/madgraph.txt",
    output:
        process="results/madgraph/compiled/{process}.tar.gz",
    log:
        "results/logs/madgraph/compile_{process}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: MADGRAPH.compile[wildcards.process],
    script:
        "../scripts/madgraph_compile.py"


rule madgraph_generate:
    input:
        process=lambda wildcards: (
            f"results/madgraph/compiled/{MADGRAPH.generate[wildcards.run]['process']}.tar.gz"
        ),
    output:
        lhe="results/madgraph/lhe/{run}.lhe.gz",
    log:
        "results/logs/madgraph/generate_{run}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: MADGRAPH.generate[wildcards.run],
    script:
        "../scripts/madgraph_generate.py"


rule madgraph_delphes:
    input:
        lhe="results/madgraph/lhe/{run}.lhe.gz",
        program="results/madgraph/programs/delphes.txt",
    output:
        root="results/madgraph/delphes/{run}.root",
        table="results/madgraph/events/{run}.parquet",
    log:
        "results/logs/madgraph/delphes_{run}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: MADGRAPH.detect[wildcards.run],
    script:
        "../scripts/madgraph_delphes.py"
