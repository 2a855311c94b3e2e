"""A real one-node SLURM on loopback, with all its files in one temporary folder."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PACKAGES = {
    "slurmctld": "slurm-wlm",
    "munged": "munge",
    "slurmdbd": "slurmdbd",
    "mariadbd": "mariadb-server-core",
    "my_print_defaults": "mariadb-client-core",
}
ACCOUNT = "physics"
PARTITION = "short"
SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def install_packages():
    missing = [name for tool, name in PACKAGES.items() if not shutil.which(tool, path=SYSTEM_PATH)]
    if missing:
        command = ["apt-get", "install", "--yes", "--no-install-recommends", *missing]
        assert os.geteuid() == 0, f"first run: sudo {' '.join(command)}"
        variables = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(command, check=True, env=variables)


@contextmanager
def slurm_cluster(accounting):
    """Yield the environment in which SLURM's commands reach the cluster."""
    install_packages()
    with tempfile.TemporaryDirectory(prefix="slurm") as name, ExitStack() as daemons:
        cluster = _Cluster(Path(name), daemons)
        cluster.start_munge()
        cluster.start_slurm(accounting)
        try:
            yield cluster.variables
        finally:
            cluster.run("scancel", "--user", getpass.getuser())
            cluster.wait_for(lambda: not cluster.run("squeue", "--noheader").stdout)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class _Cluster:
    def __init__(self, folder, daemons):
        self.folder, self.daemons = folder, daemons
        self.user, self.host = getpass.getuser(), socket.gethostname().split(".")[0]
        self.munge = folder / "munge.socket"
        folder.chmod(0o755)
        self.variables = {
            **os.environ,
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": f"{folder / 'bin'}:{SYSTEM_PATH}",
        }

    def run(self, *command, check=False):
        run = subprocess.run(command, env=self.variables, capture_output=True, text=True)
        assert not check or run.returncode == 0, run.stdout + run.stderr
        return run

    def start(self, *command):
        with (self.folder / f"{command[0]}.out").open("w") as log:
            daemon = subprocess.Popen(command, env=self.variables, stdout=log, stderr=log)
        self.daemons.callback(daemon.wait, 60)
        self.daemons.callback(daemon.terminate)

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            logs = (f"{log.name}:\n{log.read_text()[-1500:]}" for log in self.folder.glob("*.out"))
            assert time.monotonic() < deadline, "\n".join(logs)
            time.sleep(0.3)

    def write(self, name, **settings):
        (self.folder / name).write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        (self.folder / name).chmod(0o600)

    def start_munge(self):
        key = self.folder / "munge.key"
        self.run("mungekey", "--create", "--keyfile", key, check=True)
        files = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("pid", "seed", "log")]
        self.start("munged", "--foreground", f"--key-file={key}", f"--socket={self.munge}", *files)
        self.wait_for(self.munge.exists)

    def start_database(self):
        """Return the port of slurmdbd."""
        database_port, port = _free_port(), _free_port()
        data = ["--no-defaults", f"--datadir={self.folder}/database", f"--user={self.user}"]
        self.run("mariadb-install-db", *data, "--skip-test-db", "--force", check=True)
        password = os.urandom(12).hex()
        grant = f"GRANT ALL ON *.* TO slurm@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        (self.folder / "grant.sql").touch(0o600)
        (self.folder / "grant.sql").write_text(grant)
        self.start(
            "mariadbd",
            *data,
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            f"--port={database_port}",
            f"--socket={self.folder}/database.socket",
            f"--init-file={self.folder}/grant.sql",
        )
        self.wait_for(lambda: _listens(database_port))
        self.write(
            "slurmdbd.conf",
            AuthInfo=f"socket={self.munge}",
            CommunicationParameters="NoInAddrAny",
            DbdHost=self.host,
            DbdAddr="127.0.0.1",
            DbdPort=port,
            SlurmUser=self.user,
            PidFile=self.folder / "slurmdbd.pid",
            StorageType="accounting_storage/mysql",
            StorageHost="127.0.0.1",
            StoragePort=database_port,
            StorageUser="slurm",
            StoragePass=password,
        )
        return port

    def start_slurm(self, accounting):
        extra = {}
        if accounting:
            extra = {
                "AccountingStorageType": "accounting_storage/slurmdbd",
                "AccountingStorageHost": "127.0.0.1",
                "AccountingStoragePort": self.start_database(),
                "AccountingStoragePass": self.munge,
                "AccountingStorageEnforce": "associations",
            }
        self.write(
            "slurm.conf",
            ClusterName="offaxis",
            SlurmctldHost=f"{self.host}(127.0.0.1)",
            SlurmctldPort=_free_port(),
            SlurmdPort=_free_port(),
            CommunicationParameters="NoCtldInAddrAny,NoInAddrAny",
            AuthInfo=f"socket={self.munge}",
            SlurmUser=self.user,
            SlurmdUser=self.user,
            StateSaveLocation=self.folder / "state",
            SlurmdSpoolDir=self.folder / "spool",
            SlurmctldPidFile=self.folder / "slurmctld.pid",
            SlurmdPidFile=self.folder / "slurmd.pid",
            ProctrackType="proctrack/linuxproc",
            # End any job that outgrows the memory that it asked for, as real clusters do.
            JobAcctGatherType="jobacct_gather/linux",
            JobAcctGatherParams="OverMemoryKill",
            JobAcctGatherFrequency="task=1",
            SelectType="select/cons_tres",
            SelectTypeParameters="CR_Core_Memory",
            SchedulerParameters="batch_sched_delay=0",
            SlurmdParameters="config_overrides",
            MpiDefault="none",
            MailProg="/bin/true",
            NodeName=f"{self.host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000",
            PartitionName=f"{PARTITION} Nodes={self.host} Default=YES State=UP",
            **extra,
        )
        # The executor plugin drops SLURM_CONF inside a job, where srun would then ask DNS.
        wrapper = self.folder / "bin" / "srun"
        wrapper.parent.mkdir()
        real = shutil.which("srun")
        wrapper.write_text(f'#!/bin/sh\nSLURM_CONF={self.folder}/slurm.conf exec {real} "$@"\n')
        wrapper.chmod(0o755)
        if accounting:
            self.start("slurmdbd", "-D")
            self.wait_for(lambda: _listens(extra["AccountingStoragePort"]))
            user = f"user {self.user} account={ACCOUNT}"
            for entry in ("cluster offaxis", f"account {ACCOUNT}", user):
                self.run("sacctmgr", "--immediate", "add", *entry.split(), check=True)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D")
        self.wait_for(lambda: self.run("sinfo", "--noheader", "-o", "%T").stdout.strip() == "idle")
