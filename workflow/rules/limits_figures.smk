# The figures of a limit study.

LIMITS_FIGURES = Stage("limits_figures.py", STUDIES.presenting)


rule limits_figures:
    """The intervals of all methods, their gains, and the reach against luminosity."""
    input:
        yields=at_each_energy("yields.npz"),
        limits=at_each_energy("rows/limits.npz"),
        clock=LIMITS_FIGURES.clock,
    output:
        limits=limits_figure("results/{study}/figures/limits.png"),
        gains=limits_figure("results/{study}/figures/gains.png"),
        reach=limits_figure("results/{study}/figures/reach.png"),
    log:
        "results/logs/{study}/figures.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_FIGURES.settings,
        stamp=LIMITS_FIGURES.stamp,
    script:
        "../scripts/limits_figures.py"


LIMITS_PARABOLA_FIGURE = Stage("limits_parabola_figure.py", STUDIES.presenting)


rule limits_parabola_figure:
    """The paper's Figure 4."""
    input:
        yields=at_each_energy("yields.npz"),
        clock=LIMITS_PARABOLA_FIGURE.clock,
    output:
        fitted_parabolas=limits_figure("results/{study}/figures/fitted_parabolas.png"),
    log:
        "results/logs/{study}/parabola_figure.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_PARABOLA_FIGURE.settings,
        stamp=LIMITS_PARABOLA_FIGURE.stamp,
    script:
        "../scripts/limits_parabola_figure.py"


LIMITS_CONTOURS = Stage("limits_contours.py", STUDIES.presenting)


rule limits_contours:
    input:
        contours=at_each_energy("rows/contours.npz"),
        clock=LIMITS_CONTOURS.clock,
    output:
        contours=limits_figure("results/{study}/figures/contours.png"),
    log:
        "results/logs/{study}/contours.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_CONTOURS.settings,
        stamp=LIMITS_CONTOURS.stamp,
    script:
        "../scripts/limits_contours.py"


LIMITS_FEATURES = Stage(
    "limits_features.py", lambda w: (STUDIES.presenting(w), STUDIES.region(w).region)
)


rule limits_features:
    """Each feature, for the SM by process and for the signals."""
    input:
        scan="results/{study}/{energy}tev/{region}features/scan.parquet",
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_FEATURES.clock,
    output:
        features=limits_figure("results/{study}/{energy}tev/{region}figures/features.png"),
    log:
        "results/logs/{study}/{energy}tev/{region}features.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_FEATURES.settings,
        stamp=LIMITS_FEATURES.stamp,
    script:
        "../scripts/limits_features.py"
