"""Run local jobs as forks of one process that has imported the libraries already.

Imports take a second, or several with torch, and most jobs take less. A rule's command stays an
ordinary one: where it finds a server's address in its environment, it hands itself over and waits.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

ADDRESS = "TRACE_AUDIO_WORKERS"
STEPS = "trace_audio.pipeline.steps"
# What a step imports only once it has found work to do.
DEFERRED = {
    "extract": ("trace_audio.pipeline.extraction", "huggingface_hub.file_download"),
    "calibrate": ("scipy.optimize",),
    "render": ("scipy.signal",),
    "score": ("scipy.special",),
}
EARLY = ("statistics", "calibrate", "score", "ablate", "tables", "report")  # imported while idle


def start() -> str | None:
    """Fork the server, and give its address. This process must hold no lock, and no GPU, yet."""
    if sys.platform != "linux":  # the system libraries of macOS do not survive a fork
        return None
    folder = tempfile.TemporaryDirectory(prefix="trace-audio-")  # which only this user can enter
    address = f"{folder.name}/workers"
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:  # the path is too long for a socket, or its file system has none
            return None
        listener.listen()
        ours, theirs = socket.socketpair()
        sys.stdout.flush()
        if not (server := os.fork()):
            try:
                ours.close()
                _serve(listener, theirs)
                folder.cleanup()
            finally:
                os._exit(0)
    theirs.close()

    @atexit.register
    def stop() -> None:
        ours.close()
        os.waitpid(server, 0)  # so that `time` counts the jobs
        folder.cleanup()

    return address


def submit(address: str) -> int:
    """Have this command run by the server, and give its exit status."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [sys.argv[1].encode()], [1, 2])
        connection.recv(1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # from now on the job has it, and ends first
        connection.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode())  # noqa: PTH109
        connection.shutdown(socket.SHUT_WR)
        status = connection.recv(1)
    return status[0] if status else 128 + signal.SIGKILL


def _serve(listener: socket.socket, parent: socket.socket) -> None:
    """Until the parent has ended."""
    from threadpoolctl import threadpool_limits

    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    early = list(EARLY)
    while True:
        ready = select.select([listener, parent], [], [], 0 if early else None)[0]
        if parent in ready:
            break
        if not ready:
            _import(early.pop(0))
            continue
        with listener.accept()[0] as connection:
            step, streams, *_ = socket.recv_fds(connection, 256, 2)
            _import(step.decode())
            gc.freeze()
            if not os.fork():
                listener.close()
                signal.signal(signal.SIGINT, on_interrupt)
                _become(connection, streams)
                threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))
                _work(connection)
            for stream in streams:
                os.close(stream)
        _reap(os.WNOHANG)
    _reap(0)


def _import(step: str) -> None:
    with suppress(Exception):  # the job meets the same fault, and has a log for it
        for module in (f"{STEPS}.{step}", "pyarrow.dataset", *DEFERRED.get(step, ())):
            import_module(module)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _become(connection: socket.socket, streams: list[int]) -> None:
    """Take over the output, the arguments, the folder and the environment of a command."""
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    connection.sendall(b"?")
    sys.argv, folder, environment = json.load(connection.makefile("rb"))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    del os.environ[ADDRESS]
    tempfile.tempdir = None
    os.register_at_fork(after_in_child=connection.close)  # or a killed job would seem to go on


def _work(connection: socket.socket) -> NoReturn:
    status = 1
    try:
        runpy.run_module(STEPS, run_name="__main__")
        sys.stdout.flush()
        status = 0
    except SystemExit as stop:
        sys.stdout.flush()
        print(stop.code if isinstance(stop.code, str) else "", file=sys.stderr)
    except BaseException:
        sys.stdout.flush()
        traceback.print_exc()
    finally:
        with suppress(OSError):
            connection.sendall(bytes([status]))
        os._exit(status)
