HAS_PCA_CUT = any("pca" in jobs.methods for jobs in ENERGIES.values())
HAS_CONTOURS = any(
    STUDY.pairs(jobs.sqrt_s_tev) and {"pca", "cells"} & set(jobs.methods)
    for jobs in ENERGIES.values()
)


rule triphoton_limit_tables:
    """The limits of all energies, as CSV, Markdown and LaTeX."""
    input:
        rows=rows_of("limits"),
    output:
        **triphoton_tables("limits", "ranking"),
        typeset=["results/triphoton/limits.md", "results/triphoton/limits.tex"],
    log:
        "results/logs/triphoton/limit_tables.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/triphoton_limit_tables.py"


rule triphoton_pca_tables:
    """The paper's Tables 5 to 10 and its Eq. 3."""
    input:
        rows=rows_of("pca"),
    output:
        **triphoton_tables("standardisation", "eigenvectors", "conservation"),
        typeset=["results/triphoton/appendix.md", "results/triphoton/appendix.tex"],
    log:
        "results/logs/triphoton/pca_tables.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/triphoton_tables.py"


rule triphoton_tables:
    """The other tables of all energies."""
    input:
        rows=rows_of("cut_scan", "parabolas", "exclusion", "combinations", "observed"),
    output:
        **triphoton_tables("cut_scan", "components", "parabolas", "scan_points"),
        **triphoton_tables("exclusion", "blind_directions", "workspaces"),
        **triphoton_tables(*["observed", "sm_test"] * bool(OBSERVED_ENERGIES)),
    log:
        "results/logs/triphoton/tables.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/triphoton_tables.py"


rule triphoton_pca_figures:
    """The paper's Figures 2 and 3."""
    input:
        rows=rows_of("pca"),
    output:
        **triphoton_figures("spreads", "distances"),
    log:
        "results/logs/triphoton/pca_figures.log",
    conda:
        ANALYSIS_ENV
    params:
        settings={"module": "offaxis.present.figures.pca"},
    script:
        "../scripts/triphoton_figures.py"


rule triphoton_scan_figures:
    """The paper's Figures 4 to 6."""
    input:
        rows=rows_of("cut_scan", "parabolas"),
    output:
        **triphoton_figures("fitted_parabolas", "component_count"),
        **triphoton_figures(*["signal_over_background", "significance"] * HAS_PCA_CUT),
    log:
        "results/logs/triphoton/scan_figures.log",
    conda:
        ANALYSIS_ENV
    params:
        settings={"module": "offaxis.present.figures.scans"},
    script:
        "../scripts/triphoton_figures.py"


rule triphoton_limit_figures:
    """All limits by method, the ranking of the methods, and the contours of pairs."""
    input:
        rows=rows_of("limits", "combinations"),
    output:
        **triphoton_figures("limits", "gains", *["contours"] * HAS_CONTOURS),
    log:
        "results/logs/triphoton/limit_figures.log",
    conda:
        ANALYSIS_ENV
    params:
        settings={"module": "offaxis.present.figures.limits"},
    script:
        "../scripts/triphoton_figures.py"
