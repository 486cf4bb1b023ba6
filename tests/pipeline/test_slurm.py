"""The SLURM profile on a real single-node SLURM, which the test starts on the loopback address."""

import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from project import COMMAND, Project, cli
from test_faults import wait_until
from tiny_models import save_tiny

pytestmark = pytest.mark.slow

# srun inside a job does not see SLURM_CONF, so the file must be in its usual place.
CONF = Path("/etc/slurm/slurm.conf")
SETTINGS = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={state}/munge.socket
SlurmUser=root
StateSaveLocation={state}
SlurmdSpoolDir={state}/spool
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=100000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES State=UP
"""
FLAGS = [
    *("--profile", "slurm", "--configfile", "config.yaml", "--slurm-no-account"),
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"),
]
STAND_IN_GPUS = "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


@pytest.fixture
def slurm(request):
    if not request.config.getoption("--slurm"):
        pytest.skip("needs --slurm, root, and Debian's slurm-wlm and munge")
    gres, host = CONF.with_name("gres.conf"), socket.gethostname().split(".")[0]
    if CONF.exists() or gres.exists() or any(name.startswith("SLURM_") for name in os.environ):
        pytest.fail("this machine already has a SLURM configuration, which the test will not touch")
    # The daemons listen on the host name's address.
    assert ipaddress.ip_address(socket.gethostbyname(host)).is_loopback
    state, daemons = Path(tempfile.mkdtemp(prefix="slurm")), []
    try:
        state.chmod(0o755)
        (state / "munge.key").touch(0o600)
        (state / "munge.key").write_bytes(os.urandom(128))
        CONF.write_text(SETTINGS.format(host=host, state=state))
        gres.write_text(STAND_IN_GPUS)
        kinds = ("socket", "key-file", "pid-file", "seed-file")
        munge = [f"--{kind}={state}/munge.{kind.removesuffix('-file')}" for kind in kinds]
        for command in (["munged", "-F", "-f", *munge], ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemons.append(subprocess.Popen(command))
            time.sleep(1)
        deadline = time.monotonic() + 60
        while "idle" not in output("sinfo", "-h", "-o", "%t"):
            assert time.monotonic() < deadline, "SLURM did not start"
            time.sleep(1)
        yield
        output("scancel", "--partition=main")
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        CONF.unlink(missing_ok=True)
        gres.unlink(missing_ok=True)
        shutil.rmtree(state)


@pytest.mark.usefixtures("slurm")
def test_tables_equal_the_local_runs_after_a_cancelled_shard(tmp_path):
    project = Project.create(tmp_path)
    # A front end of full width, so that a shard lasts long enough to be cancelled.
    save_tiny(tmp_path / "model", "wav2vec2", conv_dim=(512,) * 7)
    refused = cli("run", *FLAGS, cwd=tmp_path, check=False, timeout=60)
    assert "only letters, digits" in refused.stderr
    datasets = {name: {"format": "manifest", "path": f"{name}.csv"} for name in ("dev", "test")}
    project.configure(datasets=datasets, shard_minutes=60, device="cpu")  # the GPUs are stand-ins
    project.run()
    local = project.tables()
    project.forget_results()

    with (tmp_path / "run.log").open("w") as log:
        command = [*COMMAND, "run", *FLAGS]
        run = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
    try:
        started = wait_until(run, lambda: any(project.results.glob("embeddings/dev/*/*.partial")))
        assert started, (tmp_path / "run.log").read_text()
        running = output("squeue", "-h", "-o", "%i %k").splitlines()
        output("scancel", *(line.split()[0] for line in running if "extract_wildcards_dev" in line))
        assert run.wait(600) == 0, (tmp_path / "run.log").read_text()
    finally:
        run.kill()
    assert project.tables() == local

    fields = "State:20,TimeLimit:20,MinMemory:20,tres-per-job:30,Comment:200"
    jobs = [line.split() for line in output("squeue", "-h", "-t", "all", "-O", fields).splitlines()]
    assert all(("gpu" in gpus) == ("rule_extract" in name) for *_, gpus, name in jobs), jobs
    tries = {job[0]: job[1:3] for job in jobs if "extract_wildcards_dev" in job[4]}
    assert tries == {"CANCELLED": ["15:00", "10001M"], "COMPLETED": ["30:00", "20002M"]}
    assert sum("controls" in job[4] for job in jobs) == 1
    assert not any("report" in job[4] for job in jobs)
