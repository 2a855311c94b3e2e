rule triphoton_train:
    """Learn a method's bins: from the SM alone, but for `optimal` and `ceiling`."""
    input:
        features=lambda w: features_if_any(w, ENERGIES[w.energy].trains_on(w.binning))[0],
    output:
        model="results/triphoton/{energy}tev/models/{binning}.npz",
    log:
        "results/logs/triphoton/{energy}tev/train-{binning}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].training(w.binning),
    script:
        "../scripts/triphoton_train.py"


rule triphoton_score:
    """Sum the weights of every operator in those bins."""
    input:
        model="results/triphoton/{energy}tev/models/{binning}.npz",
        scan="results/triphoton/{energy}tev/features/scan.parquet",
        observed=lambda w: features_if_any(w, "observed") * (w.binning != "ceiling"),
    output:
        histograms="results/triphoton/{energy}tev/histograms/{binning}.npz",
    log:
        "results/logs/triphoton/{energy}tev/score-{binning}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].scoring(w.binning),
    script:
        "../scripts/triphoton_score.py"


rule triphoton_describe_pca:
    """The PCA's axes and distances, and its scores with other numbers of components."""
    input:
        model="results/triphoton/{energy}tev/models/pca.npz",
        training="results/triphoton/{energy}tev/features/training.parquet",
        scan="results/triphoton/{energy}tev/features/scan.parquet",
        signal=lambda w: features_if_any(w, "signal"),
    output:
        rows="results/triphoton/{energy}tev/rows/pca.npz",
        variants="results/triphoton/{energy}tev/rows/pca_variants.npz",
    log:
        "results/logs/triphoton/{energy}tev/describe_pca.log",
    conda:
        ANALYSIS_ENV
    script:
        "../scripts/triphoton_describe_pca.py"
