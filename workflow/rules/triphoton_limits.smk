rule triphoton_cut_scan:
    """The significance of every cut on every score, on the tuning events."""
    input:
        histograms=histograms,
        variants="results/triphoton/{energy}tev/rows/pca_variants.npz",
    output:
        rows="results/triphoton/{energy}tev/rows/cut_scan.npz",
    log:
        "results/logs/triphoton/{energy}tev/cut_scan.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].scanning(),
    script:
        "../scripts/triphoton_cut_scan.py"


rule triphoton_parabolas:
    """The cross section after each selection, as a parabola in the coefficient."""
    input:
        histograms=histograms,
    output:
        rows="results/triphoton/{energy}tev/rows/parabolas.npz",
    log:
        "results/logs/triphoton/{energy}tev/parabolas.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].scanning(),
    script:
        "../scripts/triphoton_parabolas.py"


rule triphoton_limits:
    """Expected limits at each significance."""
    input:
        histograms=histograms,
    output:
        rows="results/triphoton/{energy}tev/rows/limits.npz",
    log:
        "results/logs/triphoton/{energy}tev/limits.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].limits(),
    script:
        "../scripts/triphoton_limits.py"


rule triphoton_exclusion:
    """Expected 95% intervals and their bands, calibrated with toys."""
    input:
        histograms=histograms,
    output:
        rows="results/triphoton/{energy}tev/rows/exclusion.npz",
    log:
        "results/logs/triphoton/{energy}tev/exclusion.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].limits(),
    script:
        "../scripts/triphoton_exclusion.py"


rule triphoton_observed:
    """The test of the SM, and observed intervals."""
    input:
        histograms=histograms,
    output:
        rows="results/triphoton/{energy}tev/rows/observed.npz",
    log:
        "results/logs/triphoton/{energy}tev/observed.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].fitting(),
    script:
        "../scripts/triphoton_observed.py"


rule triphoton_combinations:
    """Pairs of operators, blind directions and the pyhf workspace."""
    input:
        histograms=histograms,
    output:
        rows="results/triphoton/{energy}tev/rows/combinations.npz",
        workspace="results/triphoton/workspaces/{energy}tev.json",
    log:
        "results/logs/triphoton/{energy}tev/combinations.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].combinations(),
    script:
        "../scripts/triphoton_combinations.py"
