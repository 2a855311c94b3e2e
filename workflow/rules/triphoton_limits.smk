rule triphoton_cut_scan:
    """The significance of every cut on every score, on the tuning events."""
    input:
        histograms=histograms,
        variants=AT_ENERGY + "/rows/pca_variants.npz",
    output:
        rows=AT_ENERGY + "/rows/cut_scan.npz",
    log:
        LOGS + "/{energy}tev/cut_scan.log",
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
        rows=AT_ENERGY + "/rows/parabolas.npz",
    log:
        LOGS + "/{energy}tev/parabolas.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].scanning(),
    script:
        "../scripts/triphoton_parabolas.py"


rule triphoton_limits:
    """Expected limits at each significance, and calibrated 95% intervals."""
    input:
        histograms=histograms,
    output:
        rows=AT_ENERGY + "/rows/limits.npz",
    log:
        LOGS + "/{energy}tev/limits.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].limits(),
    script:
        "../scripts/triphoton_limits.py"


rule triphoton_observed:
    """The test of the SM, and observed intervals."""
    input:
        histograms=histograms,
    output:
        rows=AT_ENERGY + "/rows/observed.npz",
    log:
        LOGS + "/{energy}tev/observed.log",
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
        rows=AT_ENERGY + "/rows/combinations.npz",
        workspace="results/triphoton/workspaces/{energy}tev.json",
    log:
        LOGS + "/{energy}tev/combinations.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].combinations(),
    script:
        "../scripts/triphoton_combinations.py"
