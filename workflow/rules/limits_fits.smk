# From yields to limits.


LIMITS_EXPECTED = Stage(
    "limits_expected.py", lambda w: sorted({2, *STUDIES.plans[w.study].study.significances})
)


rule limits_expected:
    """The coefficients at which the expected signal reaches each significance S."""
    input:
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_EXPECTED.clock,
    output:
        rows="results/{study}/{energy}tev/rows/limits.npz",
    log:
        "results/logs/{study}/{energy}tev/expected.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_EXPECTED.settings,
        stamp=LIMITS_EXPECTED.stamp,
    script:
        "../scripts/limits_expected.py"


LIMITS_EXCLUSION = Stage("limits_exclusion.py", lambda w: STUDIES.plans[w.study].study.toys)


rule limits_exclusion:
    """Expected 95% intervals and their bands, calibrated with toys."""
    input:
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_EXCLUSION.clock,
    output:
        rows="results/{study}/{energy}tev/rows/exclusion.npz",
    log:
        "results/logs/{study}/{energy}tev/exclusion.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(200, 13, per=thousand_toys),
        runtime=minutes(5, 2, per=thousand_toys),
    params:
        settings=LIMITS_EXCLUSION.settings,
        stamp=LIMITS_EXCLUSION.stamp,
    script:
        "../scripts/limits_exclusion.py"


LIMITS_OBSERVED = Stage("limits_observed.py", lambda w: STUDIES.plans[w.study].study.toys)


rule limits_observed:
    """Observed 95% intervals, and the test of the SM."""
    input:
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_OBSERVED.clock,
    output:
        observed="results/{study}/{energy}tev/rows/observed.npz",
        sm_test="results/{study}/{energy}tev/rows/sm_test.npz",
    log:
        "results/logs/{study}/{energy}tev/observed.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(300, 40, per=thousand_toys),
        runtime=minutes(10, 5, per=thousand_toys),
    params:
        settings=LIMITS_OBSERVED.settings,
        stamp=LIMITS_OBSERVED.stamp,
    script:
        "../scripts/limits_observed.py"


LIMITS_GLOBAL = Stage("limits_global.py", lambda w: STUDIES.plans[w.study].pairs(float(w.energy)))


rule limits_global:
    """All coefficients at once, and pairs of them, at one energy."""
    input:
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_GLOBAL.clock,
    output:
        limits="results/{study}/{energy}tev/rows/global.npz",
        directions="results/{study}/{energy}tev/rows/directions.npz",
        contours="results/{study}/{energy}tev/rows/contours.npz",
    log:
        "results/logs/{study}/{energy}tev/global.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(400),
        runtime=minutes(30),
    params:
        settings=LIMITS_GLOBAL.settings,
        stamp=LIMITS_GLOBAL.stamp,
    script:
        "../scripts/limits_global.py"


LIMITS_COMBINE = Stage("limits_combine.py", lambda w: STUDIES.plans[w.study].energies_tev)


rule limits_combine:
    """All coefficients at once, with all energies together."""
    input:
        yields=at_each_energy("yields.npz"),
        clock=LIMITS_COMBINE.clock,
    output:
        limits="results/{study}/all/rows/global.npz",
        directions="results/{study}/all/rows/directions.npz",
    log:
        "results/logs/{study}/combine.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(600),
        runtime=minutes(60),
    params:
        settings=LIMITS_COMBINE.settings,
        stamp=LIMITS_COMBINE.stamp,
    script:
        "../scripts/limits_combine.py"


LIMITS_EXPORT = Stage("limits_export.py", lambda w: STUDIES.energy(w).workspace())


rule limits_export:
    """The likelihood as pyhf workspaces."""
    input:
        yields="results/{study}/{energy}tev/yields.npz",
        clock=LIMITS_EXPORT.clock,
    output:
        point="results/{study}/workspaces/{energy}tev.json",
        coefficients="results/{study}/workspaces/{energy}tev_coefficients.json",
        rows="results/{study}/{energy}tev/rows/workspaces.npz",
    log:
        "results/logs/{study}/{energy}tev/export.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_EXPORT.settings,
        stamp=LIMITS_EXPORT.stamp,
    script:
        "../scripts/limits_export.py"
