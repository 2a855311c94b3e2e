from offaxis.limits.methods.interface import load_binnings
from offaxis.limits.pca_rows import describe, score_component_counts
from offaxis.limits.selected import read_selected
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    replicas = load_binnings(task.input["model"])
    signal = next(map(read_selected, task.input.get("signal", [])), None)
    tables = describe(replicas, read_selected(task.input["training"]), signal)
    save_bundle(task.output["rows"], tables)
    save_bundle(task.output["variants"], score_component_counts(replicas[0], task.input["scan"]))
