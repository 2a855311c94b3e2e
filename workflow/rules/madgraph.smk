# Samples from MadGraph, through Delphes.


MADGRAPH_INSTALL = Stage("madgraph_install.py", lambda w: MADGRAPH.programs[w.program])


rule madgraph_install:
    """It needs the network, so it runs where Snakemake does."""
    input:
        clock=MADGRAPH_INSTALL.clock,
    output:
        note="results/madgraph/programs/{program}.txt",
    log:
        "results/logs/madgraph/install_{program}.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=MADGRAPH_INSTALL.settings,
        stamp=MADGRAPH_INSTALL.stamp,
    script:
        "../scripts/madgraph_install.py"


MADGRAPH_COMPILE = Stage("madgraph_compile.py", lambda w: MADGRAPH.compile[w.process])


rule madgraph_compile:
    input:
        program=lambda w: MADGRAPH.note(MADGRAPH.compile[w.process]["program"]),
        clock=MADGRAPH_COMPILE.clock,
    output:
        process="results/madgraph/compiled/{process}.tar.gz",
    log:
        "results/logs/madgraph/compile_{process}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(200),
        runtime=minutes(0, 25, per=lambda w: slowdown(w.process)),
    params:
        settings=MADGRAPH_COMPILE.settings,
        stamp=MADGRAPH_COMPILE.stamp,
    script:
        "../scripts/madgraph_compile.py"


MADGRAPH_GENERATE = Stage("madgraph_generate.py", lambda w: MADGRAPH.generate[w.part])


rule madgraph_generate:
    input:
        process=lambda w: f"results/madgraph/compiled/{MADGRAPH.generate[w.part]['process']}.tar.gz",
        clock=MADGRAPH_GENERATE.clock,
    output:
        lhe="results/madgraph/lhe/{part}.lhe.gz",
    log:
        "results/logs/madgraph/generate_{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(100, 2, per=thousand_events, most=2000),
        runtime=minutes(
            10,
            3,
            per=lambda w: thousand_events(w) * slowdown(MADGRAPH.generate[w.part]["process"]),
        ),
    params:
        settings=MADGRAPH_GENERATE.settings,
        stamp=MADGRAPH_GENERATE.stamp,
    script:
        "../scripts/madgraph_generate.py"


MADGRAPH_DELPHES = Stage("madgraph_delphes.py", lambda w: MADGRAPH.detect[w.part])


rule madgraph_delphes:
    input:
        lhe="results/madgraph/lhe/{part}.lhe.gz",
        program=lambda w: MADGRAPH.note(MADGRAPH.detect[w.part]["program"]),
        clock=MADGRAPH_DELPHES.clock,
    output:
        root="results/madgraph/delphes/{part}.root",
        table="results/madgraph/events/{part}.parquet",
    log:
        "results/logs/madgraph/delphes_{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(550, 5),
        runtime=minutes(2, 1.5),
    params:
        settings=MADGRAPH_DELPHES.settings,
        stamp=MADGRAPH_DELPHES.stamp,
    script:
        "../scripts/madgraph_delphes.py"
