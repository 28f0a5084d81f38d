#!/usr/bin/env python3
"""Usage: warm.py COMMAND --OPTION VALUE... --json. Stands in for relugd in peers.py.

It runs a job twice in one process and reports the second. A GPU loads each kernel at its first
use, which can take longer than the job, and the peers are timed without that too.
"""

import ctypes
import sys
from typing import Any


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 512))


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    library.rgd_settings_create.restype = ctypes.c_void_p
    library.rgd_report_json.restype = ctypes.c_char_p
    return library


def run_in_c(library: ctypes.CDLL, command: str, options: dict[str, Any]) -> bytes:
    """Returns the report's JSON."""
    settings, report = ctypes.c_void_p(library.rgd_settings_create()), ctypes.c_void_p()
    error = Error()
    if any(
        library.rgd_set(settings, name.encode(), str(value).encode(), ctypes.byref(error))
        for name, value in options.items()
    ) or library[f"rgd_{command}"](settings, None, ctypes.byref(report), ctypes.byref(error)):
        sys.exit(error.message.decode())
    summary: bytes = library.rgd_report_json(report)
    library.rgd_report_destroy(report)
    library.rgd_settings_destroy(settings)
    return summary


def main() -> None:
    command, *words, _ = sys.argv[1:]
    pairs = zip(words[::2], words[1::2], strict=True)
    options = {name.removeprefix("--"): value for name, value in pairs}
    library = load("librelugd.so.0")
    if command != "bench":  # which repeats its own timings
        run_in_c(library, command, options)
    sys.stdout.buffer.write(run_in_c(library, command, options))


if __name__ == "__main__":
    main()
