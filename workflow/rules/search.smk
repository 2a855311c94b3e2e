# The search for exotic hadrons: toys or the user's files -> spectra -> states.
include: "search_common.smk"


SEARCH_TOY = Stage("search_toy.py", lambda w: SEARCH.toy(w.dataset, w.sample))


rule search_toy:
    """Simulate a toy's data."""
    input:
        clock=SEARCH_TOY.clock,
    output:
        table=f"{SEARCH_FOLDER}/events/{{sample}}.parquet",
    log:
        "results/logs/search/{dataset}/toy_{sample}.log",
    wildcard_constraints:
        sample="data",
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


use rule search_toy as search_reference with:
    # A toy's signal-free sample is large, and quick to make again.
    output:
        table=temp(f"{SEARCH_FOLDER}/events/{{sample}}.parquet"),
    wildcard_constraints:
        sample="reference",


SEARCH_SCAN = Stage("search_scan.py", lambda w: SEARCH.scanning(w.dataset))


rule search_scan:
    """Fit the spectrum of every system of particles, and name or explain each peak."""
    input:
        data=search_data,
        clock=SEARCH_SCAN.clock,
    output:
        **search_tables("bumps", "channels", "upper_limits", "bump_events", "cutflow"),
        findings=f"{SEARCH_FOLDER}/summary.json",
        spectra=f"{SEARCH_FOLDER}/work/spectra.csv",
        fits=f"{SEARCH_FOLDER}/work/fits.csv",
        dalitz=f"{SEARCH_FOLDER}/work/dalitz.csv",
        status=f"{SEARCH_FOLDER}/work/scan_status.csv",
    log:
        "results/logs/search/{dataset}/scan.log",
    wildcard_constraints:
        dataset=any_of([*FILES, *TOYS]),
    priority: 10
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(300, 8, most=1000),
        runtime=minutes(15, 0.05),
    params:
        settings=SEARCH_SCAN.settings,
        stamp=SEARCH_SCAN.stamp,
    script:
        "../scripts/search_scan.py"


SEARCH_STATE_FIGURES = Stage("search_state_figures.py")


rule search_state_figures:
    input:
        bumps=rules.search_scan.output.bumps,
        spectra=rules.search_scan.output.spectra,
        fits=rules.search_scan.output.fits,
        upper_limits=rules.search_scan.output.upper_limits,
        dalitz=rules.search_scan.output.dalitz,
        clock=SEARCH_STATE_FIGURES.clock,
    output:
        **search_figures(*STATE_FIGURES, "dalitz"),
    log:
        "results/logs/search/{dataset}/state_figures.log",
    wildcard_constraints:
        dataset=any_of([*FILES, *TOYS]),
    priority: 5
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        stamp=SEARCH_STATE_FIGURES.stamp,
    script:
        "../scripts/search_state_figures.py"


SEARCH_HISTOGRAM = Stage("search_histogram.py", lambda w: SEARCH.histogram(w.dataset))


rule search_histogram:
    """Fit a user's histogram."""
    input:
        clock=SEARCH_HISTOGRAM.clock,
    output:
        **search_tables("bumps", "channels", "upper_limits", "status"),
        findings=f"{SEARCH_FOLDER}/summary.json",
        spectra=f"{SEARCH_FOLDER}/work/spectra.csv",
        fits=f"{SEARCH_FOLDER}/work/fits.csv",
    log:
        "results/logs/search/{dataset}/histogram.log",
    wildcard_constraints:
        dataset=any_of(HISTOGRAMS),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=SEARCH_HISTOGRAM.settings,
        stamp=SEARCH_HISTOGRAM.stamp,
    script:
        "../scripts/search_histogram.py"


SEARCH_HISTOGRAM_FIGURES = Stage("search_histogram_figures.py")


rule search_histogram_figures:
    input:
        bumps=rules.search_histogram.output.bumps,
        spectra=rules.search_histogram.output.spectra,
        fits=rules.search_histogram.output.fits,
        upper_limits=rules.search_histogram.output.upper_limits,
        clock=SEARCH_HISTOGRAM_FIGURES.clock,
    output:
        **search_figures(*STATE_FIGURES),
    log:
        "results/logs/search/{dataset}/histogram_figures.log",
    wildcard_constraints:
        dataset=any_of(HISTOGRAMS),
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        stamp=SEARCH_HISTOGRAM_FIGURES.stamp,
    script:
        "../scripts/search_histogram_figures.py"


SEARCH_INJECTION = Stage("search_injection.py", lambda w: SEARCH.injecting(w.dataset))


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
