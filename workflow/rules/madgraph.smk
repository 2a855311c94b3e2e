# Weighted events from MadGraph's amplitudes: compile, adapt the sampling, generate.
AMPLITUDES = MADGRAPH.amplitudes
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


AMPLITUDES_BUILD = Stage("amplitudes_build.py", lambda w: AMPLITUDES.building[w.process])


rule amplitudes_build:
    input:
        program=lambda w: MADGRAPH.note(AMPLITUDES.building[w.process].madgraph),
        clock=AMPLITUDES_BUILD.clock,
    output:
        process="results/madgraph/compiled/{process}.pickle",
    log:
        "results/logs/madgraph/build/{process}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(1000),
        runtime=minutes(120),
    params:
        settings=AMPLITUDES_BUILD.settings,
        stamp=AMPLITUDES_BUILD.stamp,
    script:
        "../scripts/amplitudes_build.py"


AMPLITUDES_PILOT = Stage("amplitudes_pilot.py", lambda w: AMPLITUDES.piloting[w.part])


rule amplitudes_pilot:
    input:
        process=lambda w: f"results/madgraph/compiled/{AMPLITUDES.piloting[w.part].process}.pickle",
        clock=AMPLITUDES_PILOT.clock,
    output:
        pilot="results/madgraph/pilots/{part}.pickle",
    log:
        "results/logs/madgraph/pilot/{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(1000),
        runtime=minutes(300),
    params:
        settings=AMPLITUDES_PILOT.settings,
        stamp=AMPLITUDES_PILOT.stamp,
    script:
        "../scripts/amplitudes_pilot.py"


AMPLITUDES_GENERATE = Stage("amplitudes_generate.py", lambda w: AMPLITUDES.drawing[w.part])


rule amplitudes_generate:
    input:
        pilot=lambda w: f"results/madgraph/pilots/{AMPLITUDES.drawing[w.part].pilot}.pickle",
        program=lambda w: MADGRAPH.delphes_note(AMPLITUDES.drawing[w.part].delphes),
        clock=AMPLITUDES_GENERATE.clock,
    output:
        table="results/madgraph/weighted/{part}.parquet",
    log:
        "results/logs/madgraph/weighted/{part}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10, 0.5, per=lambda w: AMPLITUDES.drawing[w.part].events / 1000),
    params:
        settings=AMPLITUDES_GENERATE.settings,
        stamp=AMPLITUDES_GENERATE.stamp,
    script:
        "../scripts/amplitudes_generate.py"
