# The search for exotic hadrons: toys or the user's files -> per-event flags, and a bump scan.
include: "search_common.smk"


SEARCH_TOY = Stage("search_toy.py", lambda w: SEARCH.toy(w.dataset, w.sample))


rule search_toy:
    """Simulate a toy's data, or its signal-free reference sample."""
    input:
        clock=SEARCH_TOY.clock,
    output:
        table=f"{SEARCH_FOLDER}/events/{{sample}}.parquet",
    log:
        "results/logs/search/{dataset}/toy_{sample}.log",
    wildcard_constraints:
        sample="data|reference",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(150, 280, per=million_events, most=340),
        runtime=minutes(1, 2, per=million_events),
    params:
        settings=SEARCH_TOY.settings,
        stamp=SEARCH_TOY.stamp,
    script:
        "../scripts/search_toy.py"


SEARCH_SCAN = Stage("search_scan.py", lambda w: SEARCH.scan(w.dataset))


rule search_scan:
    """Scan every uncut spectrum for bumps. No score and no reference sample enters."""
    input:
        data=search_data,
        clock=SEARCH_SCAN.clock,
    output:
        **search_tables("bumps", "channels", "upper_limits", "bump_events"),
        findings=f"{SEARCH_FOLDER}/summary.json",
        spectra=f"{SEARCH_FOLDER}/work/spectra.csv",
        fits=f"{SEARCH_FOLDER}/work/fits.csv",
        status=f"{SEARCH_FOLDER}/work/scan_status.csv",
    log:
        "results/logs/search/{dataset}/scan.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(250, 4, most=450),
        runtime=minutes(10, 0.02),
    params:
        settings=SEARCH_SCAN.settings,
        stamp=SEARCH_SCAN.stamp,
    script:
        "../scripts/search_scan.py"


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
    log:
        "results/logs/search/{dataset}/flag.log",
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


SEARCH_COMPRESS = Stage("search_compress.py", lambda w: SEARCH.config["compression"])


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


SEARCH_INJECTION = Stage("search_injection.py", lambda w: SEARCH.injection(w.dataset))


rule search_injection:
    """Add signal to fresh toys, and count the discoveries."""
    input:
        clock=SEARCH_INJECTION.clock,
    output:
        **search_tables("injection"),
    log:
        "results/logs/search/{dataset}/injection.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(360),
        runtime=minutes(1, 3, per=million_events_in_all_trials),
    params:
        settings=SEARCH_INJECTION.settings,
        stamp=SEARCH_INJECTION.stamp,
    script:
        "../scripts/search_injection.py"


SEARCH_INJECTION_FIGURE = Stage("search_injection_figure.py")


rule search_injection_figure:
    input:
        injection=rules.search_injection.output.injection,
        clock=SEARCH_INJECTION_FIGURE.clock,
    output:
        **search_figures("discovery"),
    log:
        "results/logs/search/{dataset}/injection_figure.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        stamp=SEARCH_INJECTION_FIGURE.stamp,
    script:
        "../scripts/search_injection_figure.py"


SEARCH_FIGURES = Stage("search_figures.py", lambda w: SEARCH.flagging(w.dataset))


rule search_figures:
    input:
        bumps=rules.search_scan.output.bumps,
        spectra=rules.search_scan.output.spectra,
        fits=rules.search_scan.output.fits,
        upper_limits=rules.search_scan.output.upper_limits,
        tallies=rules.search_flag.output.tallies,
        clock=SEARCH_FIGURES.clock,
    output:
        **search_figures(*FIGURES),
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
