from offaxis.limits.energy import Energy
from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.findings import save_findings
from offaxis.present.limit_findings import limit_findings
from offaxis.present.limit_tables import Fits, global_table, interval_table
from offaxis.present.typeset import write_tables
from offaxis.present.typeset_limits import limit_tables
from offaxis.tables import write_csv

with job(Presenting) as task:
    study, files = task.settings, task.input
    fits = Fits.read(
        study, files["limits"], files["exclusion"], files["observed"], files["global_fit"]
    )
    write_csv(task.output["exclusion"], interval_table(fits.exclusion, study))
    write_csv(task.output["global_fit"], global_table(fits.global_fit, study))
    write_csv(task.output["directions"], global_table(read_rows(files["directions"]), study))
    write_csv(task.output["workspaces"], read_rows(files["workspaces"]))
    write_tables(list(limit_tables(fits)), task.output["markdown"], task.output["latex"])
    energies = list(map(Energy.load, files["yields"]))
    save_findings(
        task.output["findings"], limit_findings(fits, read_rows(files["sm_test"]), energies)
    )
