# Unweighted events from MadEvent: for proton beams, as the paper's route, and as a check.
MADEVENT = MADGRAPH.madevent


MADGRAPH_COMPILE = Stage("madgraph_compile.py", lambda w: MADEVENT.compiling[w.process])


rule madgraph_compile:
    input:
        program=lambda w: MADGRAPH.note(MADEVENT.compiling[w.process].madgraph),
        clock=MADGRAPH_COMPILE.clock,
    output:
        process="results/madgraph/compiled/{process}.tar.gz",
    log:
        "results/logs/madgraph/compile/{process}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(200),
        runtime=minutes(125),
    params:
        settings=MADGRAPH_COMPILE.settings,
        stamp=MADGRAPH_COMPILE.stamp,
    script:
        "../scripts/madgraph_compile.py"


MADGRAPH_GENERATE = Stage("madgraph_generate.py", lambda w: MADEVENT.generating[w.part])


rule madgraph_generate:
    input:
        process=lambda w: f"results/madgraph/compiled/{MADEVENT.generating[w.part].process}.tar.gz",
        clock=MADGRAPH_GENERATE.clock,
    output:
        lhe="results/madgraph/lhe/{part}.lhe.gz",
    log:
        "results/logs/madgraph/generate/{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(100, 2, per=thousand_events, most=2000),
        runtime=minutes(10, 15, per=thousand_events),
    params:
        settings=MADGRAPH_GENERATE.settings,
        stamp=MADGRAPH_GENERATE.stamp,
    script:
        "../scripts/madgraph_generate.py"


MADGRAPH_DELPHES = Stage("madgraph_table.py", lambda w: MADEVENT.tabulating[w.part])


rule madgraph_delphes:
    input:
        lhe="results/madgraph/lhe/{part}.lhe.gz",
        program=lambda w: MADGRAPH.delphes_note(MADEVENT.tabulating[w.part].delphes),
        clock=MADGRAPH_DELPHES.clock,
    output:
        root="results/madgraph/delphes/{part}.root",
        table="results/madgraph/events/{part}.parquet",
    log:
        "results/logs/madgraph/delphes/{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(550, 5),
        runtime=minutes(2, 1.5),
    params:
        settings=MADGRAPH_DELPHES.settings,
        stamp=MADGRAPH_DELPHES.stamp,
    script:
        "../scripts/madgraph_table.py"


MADGRAPH_PARTONS = Stage("madgraph_table.py", lambda w: MADEVENT.tabulating[w.part])


rule madgraph_partons:
    """The built-in detector acts on these when events are selected."""
    input:
        lhe="results/madgraph/lhe/{part}.lhe.gz",
        clock=MADGRAPH_PARTONS.clock,
    output:
        table="results/madgraph/partons/{part}.parquet",
    log:
        "results/logs/madgraph/partons/{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(300, 5),
        runtime=minutes(2, 0.5),
    params:
        settings=MADGRAPH_PARTONS.settings,
        stamp=MADGRAPH_PARTONS.stamp,
    script:
        "../scripts/madgraph_table.py"
