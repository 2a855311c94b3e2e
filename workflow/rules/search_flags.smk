# The search's per-event flags, and the paper's autoencoder.


SEARCH_TRAIN = Stage("search_train.py", lambda w: SEARCH.training(w.dataset))


rule search_train:
    """Train the paper's autoencoder and our scores, and calibrate them on held-out events."""
    input:
        data=search_data,
        reference=lambda wildcards: SEARCH.tables[wildcards.dataset].get("reference", []),
        clock=SEARCH_TRAIN.clock,
    output:
        model=f"{SEARCH_FOLDER}/model.npz",
    log:
        "results/logs/search/{dataset}/train.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(620, 9, most=1100),
        runtime=minutes(10, 0.02),
    params:
        settings=SEARCH_TRAIN.settings,
        stamp=SEARCH_TRAIN.stamp,
    script:
        "../scripts/search_train.py"


SEARCH_FLAG = Stage("search_flag.py", lambda w: SEARCH.flagging(w.dataset))


rule search_flag:
    """Give every event a p-value from each method, and list those that are flagged."""
    input:
        data=search_data,
        model=rules.search_train.output.model,
        scan_status=rules.search_scan.output.status,
        clock=SEARCH_FLAG.clock,
    output:
        **search_tables("flagged", "status"),
        tallies=f"{SEARCH_FOLDER}/work/tallies.npz",
        findings=f"{SEARCH_FOLDER}/work/flags/summary.json",
    log:
        "results/logs/search/{dataset}/flag.log",
    wildcard_constraints:
        dataset=any_of([*FILES, *TOYS]),
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(200, 4.2, most=510),
        runtime=minutes(1, 0.05),
    params:
        settings=SEARCH_FLAG.settings,
        stamp=SEARCH_FLAG.stamp,
    script:
        "../scripts/search_flag.py"


SEARCH_PERFORMANCE = Stage("search_performance.py", lambda w: SEARCH.flagging(w.dataset))


rule search_performance:
    """Judge each method by a toy's labels."""
    input:
        tallies=rules.search_flag.output.tallies,
        clock=SEARCH_PERFORMANCE.clock,
    output:
        **search_tables("performance", "contamination"),
        **search_figures("roc"),
    log:
        "results/logs/search/{dataset}/performance.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=SEARCH_PERFORMANCE.settings,
        stamp=SEARCH_PERFORMANCE.stamp,
    script:
        "../scripts/search_performance.py"


SEARCH_COMPRESS = Stage("search_compress.py", lambda w: SEARCH.compressing(w.dataset))


rule search_compress:
    """Write the latent code and the bounded format, read them back, and measure both."""
    input:
        data=search_data,
        model=rules.search_train.output.model,
        clock=SEARCH_COMPRESS.clock,
    output:
        **search_tables("compression"),
        tracks=f"{SEARCH_FOLDER}/compressed/tracks.parquet",
        latent=f"{SEARCH_FOLDER}/compressed/latent.parquet",
    log:
        "results/logs/search/{dataset}/compress.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(220, 3.3, most=460),
        runtime=minutes(1, 0.022),
    params:
        settings=SEARCH_COMPRESS.settings,
        stamp=SEARCH_COMPRESS.stamp,
    script:
        "../scripts/search_compress.py"


SEARCH_FIGURES = Stage("search_figures.py", lambda w: SEARCH.flagging(w.dataset))


rule search_figures:
    input:
        tallies=rules.search_flag.output.tallies,
        clock=SEARCH_FIGURES.clock,
    output:
        **search_figures(*FLAG_FIGURES),
    log:
        "results/logs/search/{dataset}/figures.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=SEARCH_FIGURES.settings,
        stamp=SEARCH_FIGURES.stamp,
    script:
        "../scripts/search_figures.py"
