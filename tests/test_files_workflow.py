"""Datasets of several files through the workflow, and runs that are cut short."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import ROOT, run_workflow, workflow_command

SUMMARY = "results/search/x/summary.json"


def config(data, **keys):
    datasets = {"paper_toy": None, "realistic_toy": None, "x": {"data": data, **keys}}
    return {"triphoton": None, "search": {"datasets": datasets}}


def dimuons(size, first):
    momenta = np.random.default_rng(first).normal(0, 2, (size, 6))
    table = pd.DataFrame(momenta, columns=[f"p{axis}{i}" for i in (1, 2) for axis in "xyz"])
    return table.assign(Q1=1, Q2=-1, event=first + np.arange(size))


def test_a_glob_is_one_dataset_and_a_new_file_is_the_only_one_converted(tmp_path):
    def warnings(data):
        run_workflow(tmp_path, config(data, particle=["muon", "muon"]), SUMMARY)
        return json.loads((tmp_path / SUMMARY).read_text())[0]["warnings"]

    dimuons(30, 0).to_csv(tmp_path / "a.csv", index=False)
    assert warnings("*.csv") == []
    (table,) = tmp_path.glob("results/events/*.parquet")
    converted_ns = table.stat().st_mtime_ns
    pd.concat([dimuons(30, 0)[:10], dimuons(20, 100)]).to_csv(tmp_path / "b.csv", index=False)
    assert "the 60 rows are candidates of 50 distinct events" in warnings("*.csv")[0]
    assert table.stat().st_mtime_ns == converted_ns
    # The first list's table is older than the results, which must not pass as its own.
    shutil.rmtree(tmp_path / ".snakemake")
    assert warnings(["a.csv"]) == []


def test_a_reference_must_not_share_a_file_with_the_data(tmp_path):
    for name in "ab":
        dimuons(3, 0).to_csv(tmp_path / f"{name}.csv")
    run = run_workflow(tmp_path, config("*.csv", reference="./b.csv"), "-n", check=False)
    assert run.returncode and "the reference is the data itself, in b.csv" in run.stdout


def test_ctrl_c_leaves_no_traceback_and_no_output(tmp_path):
    dimuons(30_000, 0).to_csv(tmp_path / "a.csv")
    run = subprocess.Popen(
        workflow_command(tmp_path, config("a.csv"), SUMMARY),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while run.poll() is None and not list(tmp_path.glob("results/logs/convert/*")):
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGINT)
    assert "Traceback" not in run.communicate()[0] and run.returncode
    assert not (tmp_path / SUMMARY).exists() and not list(tmp_path.rglob(".partial*"))


FILLS_THE_DISK = """
from pathlib import Path
from types import SimpleNamespace
from snakemake.iocontainers import OutputFiles
from offaxis.events.readers.reading import convert
from offaxis.pipeline.job import job

output = OutputFiles(fromdict={"table": "out"})
snakemake = SimpleNamespace(log=["log"], params={}, input={}, output=output)
with job() as task:
    task.output["table"].symlink_to("/dev/full")
    convert(Path("a.csv"), task.output["table"])
"""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full to write to")
def test_a_full_disk_is_named_and_leaves_no_output(tmp_path):
    dimuons(30, 0).to_csv(tmp_path / "a.csv")
    run = subprocess.run(
        [sys.executable, "-c", FILLS_THE_DISK],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
    )
    assert run.stderr == "offaxis: error: the disk is full. Make room, and run again.\n"
    assert run.returncode == 1 and sorted(x.name for x in tmp_path.iterdir()) == ["a.csv", "log"]
