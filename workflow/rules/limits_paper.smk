# What the paper shows of its PCA, for a study's first channel.


LIMITS_DESCRIBE_PCA = Stage(
    "limits_describe_pca.py", lambda w: STUDIES.energy(w).first_region.features("signal")
)


rule limits_describe_pca:
    """The PCA's axes and distances, and its limits with other numbers of components."""
    input:
        model=in_first_region("models/pca.npz"),
        training=lambda w: STUDIES.energy(w).first_region.trains_on("pca"),
        scan=in_first_region("features/scan.parquet"),
        signal=lambda w: STUDIES.energy(w).first_region.features("signal"),
        clock=LIMITS_DESCRIBE_PCA.clock,
    output:
        standardisation="results/{study}/{energy}tev/rows/standardisation.npz",
        eigenvectors="results/{study}/{energy}tev/rows/eigenvectors.npz",
        conservation="results/{study}/{energy}tev/rows/conservation.npz",
        distances="results/{study}/{energy}tev/rows/distances.npz",
        variants="results/{study}/{energy}tev/rows/pca_sizes.npz",
    log:
        "results/logs/{study}/{energy}tev/describe_pca.log",
    conda:
        ANALYSIS_ENV
    resources:
        mem_mb=memory(250, 0.75, most=4000),
        runtime=minutes(1, 0.01),
    params:
        stamp=LIMITS_DESCRIBE_PCA.stamp,
    script:
        "../scripts/limits_describe_pca.py"


LIMITS_PAPER = Stage("limits_paper.py", STUDIES.describing_pca)


rule limits_paper:
    """The paper's Tables 5 to 10, its Figures 2, 3, 5 and 6, and its Eq. 3."""
    input:
        yields=at_each_energy("yields.npz"),
        standardisation=at_each_energy("rows/standardisation.npz"),
        eigenvectors=at_each_energy("rows/eigenvectors.npz"),
        conservation=at_each_energy("rows/conservation.npz"),
        distances=at_each_energy("rows/distances.npz"),
        variants=at_each_energy("rows/pca_sizes.npz"),
        clock=LIMITS_PAPER.clock,
    output:
        standardisation=limits_result("results/{study}/standardisation.csv"),
        eigenvectors=limits_result("results/{study}/eigenvectors.csv"),
        conservation=limits_result("results/{study}/conservation.csv"),
        components=limits_result("results/{study}/components.csv"),
        markdown="results/{study}/appendix.md",
        latex="results/{study}/appendix.tex",
        spreads=limits_figure("results/{study}/figures/spreads.png"),
        distances=limits_figure("results/{study}/figures/distances.png"),
        signal_over_background=limits_figure("results/{study}/figures/signal_over_background.png"),
        significance=limits_figure("results/{study}/figures/significance.png"),
        component_count=limits_figure("results/{study}/figures/component_count.png"),
    log:
        "results/logs/{study}/paper.log",
    localrule: True
    conda:
        ANALYSIS_ENV
    params:
        settings=LIMITS_PAPER.settings,
        stamp=LIMITS_PAPER.stamp,
    script:
        "../scripts/limits_paper.py"
