import subprocess
import sys

SNAKEFILE = """
from offaxis.pipeline.resources import stop_polling

onstart:
    assert workflow.scheduler.job_rate_limiter is not None, "Snakemake has changed"
    stop_polling(workflow)

rule all:
    input: "a.done", "b.done"

rule wait:
    output: touch("{name}.done")
    shell: "sleep 2"
"""


def test_the_scheduler_sleeps_while_a_local_job_runs(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", "--cores=1", "--verbose"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (run.stdout + run.stderr).count("Resources before job selection") == 3  # one a job
