# The search for exotic hadrons: toys or the user's files -> per-event flags, and a bump scan.
include: "search_common.smk"


wildcard_constraints:
    dataset=r"[A-Za-z0-9_-]+",


rule search_toy:
    """Simulate a toy's data, or its signal-free reference sample."""
    output:
        table=f"{SEARCH_FOLDER}/events/{{sample}}.parquet",
    log:
        "results/logs/search/{dataset}/toy_{sample}.log",
    wildcard_constraints:
        sample="data|reference",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.toy(wildcards.dataset, wildcards.sample),
    script:
        "../scripts/search_toy.py"


rule search_scan:
    """Scan every uncut spectrum for bumps. No score and no reference sample enters."""
    input:
        data=search_data,
    output:
        **search_tables("bumps", "channels", "upper_limits", "bump_events"),
        spectra=f"{SEARCH_FOLDER}/work/spectra.csv",
        fits=f"{SEARCH_FOLDER}/work/fits.csv",
        status=f"{SEARCH_FOLDER}/work/scan_status.csv",
    log:
        "results/logs/search/{dataset}/scan.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.scan(wildcards.dataset),
    script:
        "../scripts/search_scan.py"


rule search_train:
    """Train the paper's autoencoder and our scores, and calibrate them on held-out events."""
    input:
        data=search_data,
        reference=lambda wildcards: SEARCH.tables[wildcards.dataset].get("reference", []),
    output:
        model=f"{SEARCH_FOLDER}/model.npz",
    log:
        "results/logs/search/{dataset}/train.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.training(wildcards.dataset),
    script:
        "../scripts/search_train.py"


rule search_flag:
    """Give every event a p-value from each method, and list those that are flagged."""
    input:
        data=search_data,
        model=rules.search_train.output.model,
        scan_status=rules.search_scan.output.status,
    output:
        **search_tables("flagged", "status"),
        tallies=f"{SEARCH_FOLDER}/work/tallies.npz",
    log:
        "results/logs/search/{dataset}/flag.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.flagging(wildcards.dataset),
    script:
        "../scripts/search_flag.py"


rule search_performance:
    """Judge each method by a toy's labels."""
    input:
        tallies=rules.search_flag.output.tallies,
    output:
        **search_tables("performance", "contamination"),
        **search_figures("roc"),
    log:
        "results/logs/search/{dataset}/performance.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.flagging(wildcards.dataset),
    script:
        "../scripts/search_performance.py"


rule search_compress:
    """Write the latent code and the bounded format, read them back, and measure both."""
    input:
        data=search_data,
        model=rules.search_train.output.model,
    output:
        **search_tables("compression"),
        tracks=f"{SEARCH_FOLDER}/compressed/tracks.parquet",
        latent=f"{SEARCH_FOLDER}/compressed/latent.parquet",
    log:
        "results/logs/search/{dataset}/compress.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=SEARCH.config["compression"],
    script:
        "../scripts/search_compress.py"


rule search_injection:
    """Add signal to fresh toys, and count the discoveries."""
    output:
        **search_tables("injection"),
    log:
        "results/logs/search/{dataset}/injection.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.injection(wildcards.dataset),
    script:
        "../scripts/search_injection.py"


rule search_injection_figure:
    input:
        injection=rules.search_injection.output.injection,
    output:
        **search_figures("discovery"),
    log:
        "results/logs/search/{dataset}/injection_figure.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/search_injection_figure.py"


rule search_figures:
    input:
        bumps=rules.search_scan.output.bumps,
        spectra=rules.search_scan.output.spectra,
        fits=rules.search_scan.output.fits,
        upper_limits=rules.search_scan.output.upper_limits,
        tallies=rules.search_flag.output.tallies,
    output:
        **search_figures(*SEARCH_FIGURES),
    log:
        "results/logs/search/{dataset}/figures.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda wildcards: SEARCH.flagging(wildcards.dataset),
    script:
        "../scripts/search_figures.py"
