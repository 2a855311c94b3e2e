from offaxis.limits.cross_sections import ScannedCut, scanned_cuts
from offaxis.limits.energy import Energy
from offaxis.limits.histogram import Filled
from offaxis.limits.paper import ComponentLimit, component_limits
from offaxis.limits.rows import gather, read_rows
from offaxis.pipeline.job import job
from offaxis.present.figures import pca as draw
from offaxis.present.figures.style import save
from offaxis.present.limit_tables import with_note
from offaxis.present.typeset import write_tables
from offaxis.present.typeset_appendix import appendix_tables
from offaxis.storage import load_as
from offaxis.tables import write_csv

with job(tuple) as task:
    (study, choosings), files, out = task.settings, task.input, task.output
    tables = {x: read_rows(files[x]) for x in ("standardisation", "eigenvectors", "conservation")}
    variants = (load_as(Filled, path) for path in files["variants"])
    sizes = gather(ComponentLimit, map(component_limits, variants, choosings, strict=True))
    tables["components"] = with_note(sizes)
    for name, table in tables.items():
        write_csv(out[name], table)
    appendix = appendix_tables(tables["standardisation"], tables["eigenvectors"], study)
    write_tables(list(appendix), out["markdown"], out["latex"])

    cuts = gather(ScannedCut, (scanned_cuts(Energy.load(path)) for path in files["yields"]))
    save(*draw.spreads(tables["eigenvectors"]), out["spreads"])
    save(*draw.distances(read_rows(files["distances"])), out["distances"])
    save(*draw.signal_over_background(cuts), out["signal_over_background"])
    save(*draw.significance(cuts), out["significance"])
    save(*draw.component_count(tables["components"]), out["component_count"])
