rule triphoton_train:
    """Learn a method's bins: from the SM alone, but for `optimal` and `ceiling`."""
    input:
        features=lambda w: features_if_any(w, ENERGIES[w.energy].trains_on(w.binning))[0],
    output:
        model=AT_ENERGY + "/models/{binning}.npz",
    log:
        LOGS + "/{energy}tev/train-{binning}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].training(w.binning),
    script:
        "../scripts/triphoton_train.py"


rule triphoton_score:
    """Sum the weights of every operator in those bins."""
    input:
        model=AT_ENERGY + "/models/{binning}.npz",
        scan=AT_ENERGY + "/features/scan.parquet",
        observed=lambda w: features_if_any(w, "observed") * (w.binning != "ceiling"),
    output:
        histograms=AT_ENERGY + "/histograms/{binning}.npz",
    log:
        LOGS + "/{energy}tev/score-{binning}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].scoring(w.binning),
    script:
        "../scripts/triphoton_score.py"


rule triphoton_describe_pca:
    """The PCA's axes and distances, and its scores with other numbers of components."""
    input:
        model=AT_ENERGY + "/models/pca.npz",
        training=AT_ENERGY + "/features/training.parquet",
        scan=AT_ENERGY + "/features/scan.parquet",
        signal=lambda w: features_if_any(w, "signal"),
    output:
        rows=AT_ENERGY + "/rows/pca.npz",
        variants=AT_ENERGY + "/rows/pca_variants.npz",
    log:
        LOGS + "/{energy}tev/describe_pca.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/triphoton_describe_pca.py"
