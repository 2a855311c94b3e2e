rule triphoton_generate:
    """Weighted events from the built-in generator, through the detector."""
    output:
        table="results/triphoton/{energy}tev/events/{role}-{chunk}.parquet",
    log:
        "results/logs/triphoton/{energy}tev/generate-{role}-{chunk}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].generation(w.role, int(w.chunk)),
    script:
        "../scripts/triphoton_generate.py"


rule triphoton_features:
    """One selection for every sample, then the four-momenta of its hardest objects."""
    input:
        tables=lambda w: list(dict.fromkeys(row["table"] for row in SAMPLES[w.energy, w.role])),
    output:
        features="results/triphoton/{energy}tev/features/{role}.parquet",
    log:
        "results/logs/triphoton/{energy}tev/features-{role}.log",
    conda:
        ANALYSIS_ENV
    params:
        settings=lambda w: ENERGIES[w.energy].features(w.role, SAMPLES[w.energy, w.role]),
    script:
        "../scripts/triphoton_features.py"
