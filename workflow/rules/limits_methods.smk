# From event tables to each method's final yields.

LIMITS_SELECT = Stage("limits_select.py", lambda w: STUDIES.region(w).selecting(w.role))


rule limits_select:
    """One selection for every sample, then the features of its objects."""
    input:
        tables=lambda w: sorted({row.table for row in STUDIES.region(w).run.samples[w.role]}),
        scan=lambda w: STUDIES.region(w).features("scan") if w.role == "observed" else [],
        clock=LIMITS_SELECT.clock,
    output:
        features="results/{study}/{energy}tev/{region}features/{role}.parquet",
    log:
        "results/logs/{study}/{energy}tev/{region}select-{role}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(450),
        runtime=minutes(1, 0.01),
    params:
        settings=LIMITS_SELECT.settings,
        stamp=LIMITS_SELECT.stamp,
    script:
        "../scripts/limits_select.py"


LIMITS_TRAIN = Stage("limits_train.py", lambda w: STUDIES.region(w).training(w.binning))


rule limits_train:
    """Learn a method's bins."""
    input:
        features=lambda w: STUDIES.region(w).trains_on(w.binning),
        clock=LIMITS_TRAIN.clock,
    output:
        model="results/{study}/{energy}tev/{region}models/{binning}.npz",
    log:
        "results/logs/{study}/{energy}tev/{region}train-{binning}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(700, 2.6, most=2500),
        runtime=minutes(30, 0.03),
    params:
        settings=LIMITS_TRAIN.settings,
        stamp=LIMITS_TRAIN.stamp,
    script:
        "../scripts/limits_train.py"


LIMITS_FILL = Stage("limits_fill.py", lambda w: STUDIES.region(w).filling(w.binning))


rule limits_fill:
    """Sum the weights of every term in those bins."""
    input:
        model="results/{study}/{energy}tev/{region}models/{binning}.npz",
        scan="results/{study}/{energy}tev/{region}features/scan.parquet",
        observed=lambda w: STUDIES.region(w).features("observed"),
        clock=LIMITS_FILL.clock,
    output:
        histograms="results/{study}/{energy}tev/{region}histograms/{binning}.npz",
    log:
        "results/logs/{study}/{energy}tev/{region}fill-{binning}.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(400),
        runtime=minutes(1, 0.05),
    params:
        settings=LIMITS_FILL.settings,
        stamp=LIMITS_FILL.stamp,
    script:
        "../scripts/limits_fill.py"


LIMITS_CHOOSE = Stage("limits_choose.py", lambda w: STUDIES.energy(w).choosing())


rule limits_choose:
    """Choose each method's cut, or merge its thin bins, on the tuning events."""
    input:
        histograms=lambda w: STUDIES.energy(w).histograms,
        clock=LIMITS_CHOOSE.clock,
    output:
        yields="results/{study}/{energy}tev/yields.npz",
    log:
        "results/logs/{study}/{energy}tev/choose.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_CHOOSE.settings,
        stamp=LIMITS_CHOOSE.stamp,
    script:
        "../scripts/limits_choose.py"
