#!/usr/bin/env python3
"""Usage: interfaces.py BUILD. Times the ways into the library, and the loading of files.

The Python package must be importable, for example with PYTHONPATH=BUILD/python.
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import relugd
from warm import load, run_in_c


def show(name: str, *contenders: tuple[str, Callable[[], Any]], repeats: int) -> None:
    """The contenders take turns, so that a busy spell cannot favour one. The best counts."""
    turns = [[timeit.timeit(call, number=1) for _, call in contenders] for _ in range(repeats)]
    best = zip(contenders, np.min(turns, axis=0), strict=True)
    print(f"{name}: " + ", ".join(f"{who} {1e3 * seconds:.4g} ms" for (who, _), seconds in best))


def time_calls(build: Path) -> None:
    library = load(str(build / "librelugd.so"))
    for dim, samples, repeats in ((3, 100, 200), (37, 999, 100), (777, 100_003, 5)):
        options: dict[str, Any] = {"dim": dim, "samples": samples}
        command = [build / "relugd", "train", f"--dim={dim}", f"--samples={samples}"]
        show(
            f"train, {samples} x {dim}",
            ("C", partial(run_in_c, library, "train", options)),
            ("Python", partial(relugd.train, trace=False, **options)),
            ("Python with its trace", partial(relugd.train, **options)),
            ("command", partial(subprocess.run, command, capture_output=True, check=True)),
            repeats=repeats,
        )


def time_files(folder: Path) -> None:
    table = np.random.default_rng(0).standard_normal((200_000, 501), np.float32)
    start: dict[str, Any] = {"steps": 0, "lr": 1, "trace": False}
    x, y = folder / "x.npy", folder / "y.npy"
    np.save(x, table)
    np.save(y, table[:, 0])
    show(
        "401 MB of .npy",
        ("relugd", partial(relugd.train, x, y, **start)),
        ("numpy.load", partial(np.load, x)),
        repeats=3,
    )
    for form in ("%.18e", "%.5f"):
        for rows in (1000, 10_000):
            text = folder / "table.csv"
            np.savetxt(text, table[:rows], form, ",")
            show(
                f"{rows} x 501 as {form}",
                ("relugd", partial(relugd.train, data=text, **start)),
                ("numpy.loadtxt", partial(np.loadtxt, text, delimiter=",")),
                repeats=3,
            )


if __name__ == "__main__":
    time_calls(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        time_files(Path(scratch))
