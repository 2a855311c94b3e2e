from itertools import chain

from offaxis.limits import paper
from offaxis.limits.rows import write_rows
from offaxis.limits.selected import read_selected
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    training = read_selected(task.input["training"])
    pca = paper.TrainedPca.load(task.input["model"], training)
    samples = [training, *map(read_selected, task.input["signal"])]
    write_rows(task.output["standardisation"], paper.Standardisation, pca.standardisation())
    write_rows(task.output["eigenvectors"], paper.Eigenvector, pca.eigenvectors())
    write_rows(task.output["conservation"], paper.Conservation, pca.conservation())
    write_rows(task.output["distances"], paper.Distance, chain(*map(pca.distances, samples)))
    save_bundle(task.output["variants"], pca.with_other_sizes(task.input["scan"]))
