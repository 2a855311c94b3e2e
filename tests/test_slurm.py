import re
import subprocess
import sys

import pytest
import yaml

from offaxis.pipeline.resources import memory
from slurm_cluster import ACCOUNT, PARTITION, slurm_cluster
from small_studies import SMALL_STUDIES, csv_files
from support import ROOT, run_workflow


def run_on_slurm(folder, config, variables, *arguments):
    (folder / "test.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
    command += ["--profile", ROOT / "profiles/slurm", "--configfile", "test.yaml"]
    command += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=folder, env=variables, timeout=3000, **output)


def slurm_says(variables, *command):
    return subprocess.check_output([*command, "--noheader"], env=variables, text=True).splitlines()


def requested(folder, config, target, *arguments):
    plan = run_workflow(folder, config, target, "--dry-run", *arguments).stdout
    return {name: int(re.search(rf"\b{name}=(\d+)", plan)[1]) for name in ("mem_mb", "runtime")}


def test_every_rule_is_local_or_has_resources():
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    rules = dict(re.findall(r"^rule (\w+):\n((?: .*\n)+)", text, re.MULTILINE))
    assert len(rules) > 30
    for name, body in rules.items():
        assert "localrule: True" in body or ("mem_mb=" in body and "runtime=" in body), name
        stage, script = re.search(r"clock=(\w+).clock", body)[1], re.search(r'(\w+.py)"', body)[1]
        assert re.search(rf'\b{stage} = Stage\(\s*"{script}"', text), name
        assert f"stamp={stage}.stamp" in body, name


def test_requests_grow_with_the_sample_and_yield_to_the_user(tmp_path):
    target = "results/search/paper_toy/events/data.parquet"
    small, large = ({"search": {"datasets": {"paper_toy": {"events": n}}}} for n in (10**4, 10**7))
    before, after = requested(tmp_path, small, target), requested(tmp_path, large, target)
    assert all(after[name] > before[name] for name in before)
    own = requested(tmp_path, small, target, "--set-resources", "search_toy:mem_mb=12345")
    assert own == before | {"mem_mb": 12345}


@pytest.mark.external
@pytest.mark.xdist_group("slurm")
def test_both_studies_give_the_tables_of_a_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    local.mkdir()
    cluster.mkdir()
    run_workflow(local, SMALL_STUDIES, cores=2)
    with slurm_cluster(accounting=False) as variables:
        run = run_on_slurm(cluster, SMALL_STUDIES, variables)
        assert run.returncode == 0, run.stdout[-4000:]
        assert "Trying to restart" not in run.stdout  # the cluster ends jobs that outgrow a request
        assert len(slurm_says(variables, "squeue", "--states=all")) > 10
        assert "Nothing to be done" in run_on_slurm(cluster, SMALL_STUDIES, variables).stdout
    assert {"triphoton/limits.csv", "search/realistic_toy/bumps.csv"} <= set(csv_files(local))
    assert csv_files(cluster) == csv_files(local)
    assert (cluster / "results/report.html").is_file()


@pytest.mark.external
@pytest.mark.xdist_group("slurm")
@pytest.mark.parametrize("accounting", [False, True])
def test_a_failing_job_is_retried_with_more_memory_and_reported(tmp_path, accounting):
    (tmp_path / "cut.lhe").write_text("<LesHouchesEvents>\n")
    config = {"search": {"datasets": {"mine": {"data": "cut.lhe", "particle": "muon"}}}}
    with slurm_cluster(accounting) as variables:
        run = run_on_slurm(tmp_path, config, variables, "results/search/mine/bumps.csv")
        jobs = slurm_says(variables, "squeue", "--states=all", "--sort=i", "--format=%T %m")
    assert run.returncode != 0
    assert re.search(r"results/logs/convert/cut_lhe-\w+\.log", run.stdout)
    assert "ERROR cut.lhe" in run.stdout
    first_mb = memory(230)(None, [], 1)
    assert jobs == [f"FAILED {first_mb * factor}M" for factor in (1, 2, 4)]


@pytest.mark.external
@pytest.mark.xdist_group("slurm")
@pytest.mark.parametrize(("scan", "count"), [("amplitudes", 5), ("reweight", 6)])
def test_madgraph_runs_under_the_users_account_and_partition(tmp_path, scan, count):
    config = {"triphoton": {"generator": "madgraph", "events": {"signal": 1000, "training": 1000}}}
    config["madgraph"] = {"scan": scan, "events_per_job": 500}
    table = "results/triphoton/3tev/features/signal.parquet"
    mine = ["--default-resources", f"slurm_account={ACCOUNT}", f"slurm_partition={PARTITION}"]
    with slurm_cluster(accounting=True) as variables:
        run = run_on_slurm(tmp_path, config, variables, table, *mine)
        assert run.returncode == 0, run.stdout[-4000:]
        jobs = slurm_says(variables, "sacct", "-X", "-P", "--format=Account,Partition")
    # One compiles, two generate and one selects. Besides, one is the pilot or two run Delphes.
    assert jobs == [f"{ACCOUNT}|{PARTITION}"] * count
    assert "Trying to restart" not in run.stdout
    on_cluster = (tmp_path / table).read_bytes()
    run_workflow(tmp_path, config, table, "--forceall")
    assert (tmp_path / table).read_bytes() == on_cluster
