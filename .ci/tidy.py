"""Usage: tidy.py BUILD [PATH...]. Runs clang-tidy once on each source file, or those under PATHs.

CMake compiles some files several times. The kernels are checked as the emulator's C++, since
clang-tidy cannot take nvcc's options, and the CPU kernels as their AVX2 f32 copy.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(build: Path, folders: list[Path]) -> int:
    chosen: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        preferred = entry["file"] not in chosen or "core_avx2_float" in entry["command"]
        wanted = any(Path(entry["file"]).is_relative_to(path.resolve()) for path in folders)
        if wanted and preferred and "nvcc" not in entry["command"]:
            chosen[entry["file"]] = entry

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(chosen.values())))

        def is_clean(file: str) -> bool:
            command = ["clang-tidy-22", "--quiet", "-p", folder, file]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return 0 if all(list(pool.map(is_clean, chosen))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(path) for path in sys.argv[2:] or ["."]]))
