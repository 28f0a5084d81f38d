"""Each library runs in a process of its own, so that thread pools and memory stay apart.

A form that fails, crashes or hangs costs only that form: the process is replaced.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from cases import Case

Outcome = float | str  # seconds, or why there are none


class WorkerError(Exception):
    pass


def memory_kills() -> int:
    """How many processes the kernel has killed for memory, or 0 if it does not say."""
    try:
        counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
        return int(counts["oom_kill"])
    except (KeyError, OSError, ValueError):
        return 0


def cause_of_death(status: int | None, memory_kill: bool) -> str:
    if status is None:
        return "the process stopped answering"
    if status >= 0:
        return f"the process exited with status {status}"
    cause = f"the process died of signal {-status} ({signal.strsignal(-status)})"
    if status == -signal.SIGKILL:
        cause += ": out of memory" if memory_kill else ", which often means out of memory"
    return cause


def configure_environment(device: str, threads: int) -> None:
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    if device == "cpu":
        os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # huge pages for PyTorch, as NumPy has by default
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # no compiler pool beside the timings


def serve(pipe: Connection, name: str, device: str, threads: int) -> None:
    """Answer (case, form, patience) with seconds, or with the names of the forms if form is None.

    A request of None ends the case.
    """
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the table
    configure_environment(device, threads)
    try:
        from works import Normals, Trial  # NumPy reads the environment as it is imported

        library = importlib.import_module(f"peer_{name}").Peer(device, threads)
        normals, trial = Normals(library), None
        pipe.send(library.version)
        while True:
            request = pipe.recv()
            if request is None:
                trial = None
                gc.collect()
                library.release()
                pipe.send(None)
                continue
            case, form, patience = request
            trial = trial or Trial(library, normals, case)
            pipe.send(list(trial.forms) if form is None else trial.seconds(form, patience))
    except (EOFError, KeyboardInterrupt):
        pass
    except Exception as error:
        pipe.send(WorkerError(" ".join(f"{type(error).__name__}: {error}".split())[:300]))


class Worker:
    def __init__(self, name: str, device: str, threads: int, quick: bool, deadline: float) -> None:
        self.name, self.device, self.threads, self.deadline = name, device, threads, deadline
        self.patience = 0.03 if device == "cuda" else 0.1 if quick else 0.3  # a card is steady
        self.form_limit = 60.0 if quick else 180.0
        self.process: BaseProcess | None = None
        self.version: str | None = None
        self.unavailable: str | None = None

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=serve, args=(far_end, self.name, self.device, self.threads)
        )
        self.earlier_memory_kills = memory_kills()
        self.process.start()
        far_end.close()
        try:
            self.version = self.receive()
        except WorkerError as error:
            self.unavailable = f"unavailable: {error}"
            raise WorkerError(self.unavailable) from None

    def stop(self) -> None:
        if self.process:
            self.pipe.close()
            self.process.join(2)
            self.process.kill()
            self.process.join()
            self.process = None

    def death(self) -> WorkerError:
        assert self.process
        self.process.join(10)  # the pipe can close before gigabytes have been given back
        memory_kill = memory_kills() > self.earlier_memory_kills
        return WorkerError(cause_of_death(self.process.exitcode, memory_kill))

    def receive(self) -> Any:
        limit = max(0.0, min(self.form_limit, self.deadline - time.monotonic()))
        try:
            answer = self.pipe.recv() if self.pipe.poll(limit) else WorkerError("out of time")
        except (EOFError, OSError):
            answer = self.death()
        if isinstance(answer, WorkerError):
            self.stop()  # a CUDA error would spoil every later form too
            raise answer
        return answer

    def ask(self, request: tuple[Case, str | None, float] | None) -> Any:
        if self.unavailable or time.monotonic() > self.deadline:
            raise WorkerError(self.unavailable or "out of time")
        if not (self.process and self.process.is_alive()):
            self.start()
        with suppress(OSError):  # if it has just died, receiving says why
            self.pipe.send(request)
        return self.receive()

    def measure(self, case: Case) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        try:
            for form in self.ask((case, None, 0)):
                try:
                    outcomes[form] = self.ask((case, form, self.patience))
                except WorkerError as error:
                    outcomes[form] = str(error)
            if self.process:
                self.ask(None)
        except WorkerError as error:
            return outcomes or {"every form": str(error)}
        return outcomes
