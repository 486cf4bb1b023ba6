"""One run at a time on a results folder. The system drops these locks when a process dies."""

import fcntl
import os
import sys
from pathlib import Path

from trace_audio.errors import InputError


def _lock(path: Path, mode: int) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    fcntl.flock(descriptor, mode)
    return descriptor


def claim(root: Path) -> None:
    """Hold the folder until this process ends, once any jobs left by a killed run have ended."""
    try:
        _lock(root / "plan" / "run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is using {root}: wait for it to end") from None
    jobs = root / "plan" / "jobs.lock"
    try:
        os.close(_lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB))
    except BlockingIOError:
        print(f"Waiting for the jobs that an earlier run left working in {root}", file=sys.stderr)
        os.close(_lock(jobs, fcntl.LOCK_EX))


def join(root: Path) -> None:
    """Mark this process as a job at work in the folder."""
    _lock(root / "plan" / "jobs.lock", fcntl.LOCK_SH)
