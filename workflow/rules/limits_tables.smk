# The tables of all energies together.


LIMITS_TABLE = Stage("limits_table.py", STUDIES.presenting)


rule limits_table:
    """The expected limits, and the ranking of the methods."""
    input:
        limits=at_each_energy("rows/limits.npz"),
        clock=LIMITS_TABLE.clock,
    output:
        limits=limits_result("results/{study}/limits.csv"),
        ranking=limits_result("results/{study}/ranking.csv"),
    log:
        "results/logs/{study}/table.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_TABLE.settings,
        stamp=LIMITS_TABLE.stamp,
    script:
        "../scripts/limits_table.py"


LIMITS_PARABOLAS = Stage("limits_parabolas.py", STUDIES.presenting)


rule limits_parabolas:
    """The cross section after each selection, as a parabola in each coefficient."""
    input:
        yields=at_each_energy("yields.npz"),
        clock=LIMITS_PARABOLAS.clock,
    output:
        parabolas=limits_result("results/{study}/parabolas.csv"),
        scan_points=limits_result("results/{study}/scan_points.csv"),
        cut_scan=limits_result("results/{study}/cut_scan.csv"),
    log:
        "results/logs/{study}/parabolas.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_PARABOLAS.settings,
        stamp=LIMITS_PARABOLAS.stamp,
    script:
        "../scripts/limits_parabolas.py"


LIMITS_YIELDS = Stage("limits_yields.py", STUDIES.presenting)


rule limits_yields:
    """The cross sections in each bin and after each cut, and the index that the API opens."""
    input:
        yields=at_each_energy("yields.npz"),
        clock=LIMITS_YIELDS.clock,
    output:
        yields=limits_result("results/{study}/yields.csv"),
        cutflow=limits_result("results/{study}/cutflow.csv"),
        blind_directions=limits_result("results/{study}/blind_directions.csv"),
        index="results/{study}/study.json",
    log:
        "results/logs/{study}/yields.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_YIELDS.settings,
        stamp=LIMITS_YIELDS.stamp,
    script:
        "../scripts/limits_yields.py"


LIMITS_OBSERVED_TABLES = Stage("limits_observed_tables.py", STUDIES.presenting)


rule limits_observed_tables:
    input:
        observed=at_each_energy("rows/observed.npz", observed_only=True),
        sm_test=at_each_energy("rows/sm_test.npz", observed_only=True),
        clock=LIMITS_OBSERVED_TABLES.clock,
    output:
        observed=limits_result("results/{study}/observed.csv"),
        sm_test=limits_result("results/{study}/sm_test.csv"),
    log:
        "results/logs/{study}/observed_tables.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_OBSERVED_TABLES.settings,
        stamp=LIMITS_OBSERVED_TABLES.stamp,
    script:
        "../scripts/limits_observed_tables.py"


LIMITS_SUMMARY = Stage("limits_summary.py", STUDIES.presenting)


rule limits_summary:
    """The other fits' tables, the typeset ones, and the headlines."""
    input:
        yields=at_each_energy("yields.npz"),
        limits=at_each_energy("rows/limits.npz"),
        exclusion=at_each_energy("rows/exclusion.npz"),
        observed=at_each_energy("rows/observed.npz", observed_only=True),
        sm_test=at_each_energy("rows/sm_test.npz", observed_only=True),
        global_fit=at_each_energy_and_all("rows/global.npz"),
        directions=at_each_energy_and_all("rows/directions.npz"),
        workspaces=at_each_energy("rows/workspaces.npz"),
        clock=LIMITS_SUMMARY.clock,
    output:
        exclusion=limits_result("results/{study}/exclusion.csv"),
        global_fit=limits_result("results/{study}/global.csv"),
        directions=limits_result("results/{study}/directions.csv"),
        workspaces=limits_result("results/{study}/workspaces.csv"),
        markdown="results/{study}/limits.md",
        latex="results/{study}/limits.tex",
        findings="results/{study}/summary.json",
    log:
        "results/logs/{study}/summary.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_SUMMARY.settings,
        stamp=LIMITS_SUMMARY.stamp,
    script:
        "../scripts/limits_summary.py"


LIMITS_HEPDATA = Stage("limits_hepdata.py", STUDIES.presenting)


rule limits_hepdata:
    """A submission to HEPData."""
    input:
        limits=at_each_energy("rows/limits.npz"),
        exclusion=at_each_energy("rows/exclusion.npz"),
        observed=at_each_energy("rows/observed.npz", observed_only=True),
        global_fit=at_each_energy_and_all("rows/global.npz"),
        contours=at_each_energy("rows/contours.npz"),
        clock=LIMITS_HEPDATA.clock,
    output:
        folder=directory("results/{study}/hepdata"),
    log:
        "results/logs/{study}/hepdata.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_HEPDATA.settings,
        stamp=LIMITS_HEPDATA.stamp,
    script:
        "../scripts/limits_hepdata.py"
