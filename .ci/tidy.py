"""Runs clang-tidy on C++ files, from the project's root: tidy.py LLVM_VERSION BUILD FILE...

Most of a small file's time goes on the standard headers, so a folder's files are first checked
joined end to end. If that finds anything, a clash of names included, each file is checked alone,
and only those findings count.
"""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Highway's kernels include themselves, and a later file's use would hide an unused declaration.
ALONE = re.compile(r"foreach_target|^\s*(using [\w:]+;|namespace \w+ =)", re.M)

llvm, build, *names = sys.argv[1:]
work = Path(build, "tidy").resolve()
shutil.rmtree(work, ignore_errors=True)
work.mkdir()

# Each file's command, less its "-o OBJECT -c FILE". A file in several programs is checked once.
commands = {
    Path(entry["file"]).resolve(): tuple(shlex.split(entry["command"])[:-4])
    for entry in json.loads(Path(build, "compile_commands.json").read_text())
}


@functools.cache
def with_gmock(command: tuple[str, ...]) -> tuple[str, ...]:
    """Adds a precompiled header, for the tests."""
    header = work / f"gmock{hash(command)}.hpp"
    header.write_text("#include <gmock/gmock.h>\n")
    flags = [*command[1:], "-fpch-instantiate-templates"]
    subprocess.run([f"clang++-{llvm}", *flags, header, "-o", f"{header}.pch"], check=True)
    return (*command, "-include-pch", f"{header}.pch")


def join(files: list[Path]) -> Path:
    """Copied, not included, since some checks look only at the main file."""
    joined = work / files[0].relative_to(Path.cwd())
    joined.parent.mkdir(parents=True, exist_ok=True)
    for folder in files[0].relative_to(Path.cwd()).parents:
        if (folder / ".clang-tidy").exists():
            shutil.copy(folder / ".clang-tidy", work / folder)
    # A macro makes the check for repeated includes start afresh.
    parts = (f"#define SINCLINE_FILE_{n}\n{file.read_text()}" for n, file in enumerate(files))
    joined.write_text("".join(parts))
    commands[joined] = commands[files[0]]
    return joined


def tidy(file: Path) -> subprocess.CompletedProcess[str]:
    command = [f"clang-tidy-{llvm}", "--quiet", "-p", str(work), str(file)]
    command.append(f"--vfsoverlay={work.parent}/plugins/mended.yaml")  # see plugins/Juce.cmake
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def check(first: Path, files: list[Path]) -> bool:
    results = [tidy(first)]
    if results[0].returncode and len(files) > 1:
        print(f"clang-tidy: checking {files[0].parent} file by file, which is slower", flush=True)
        results = [tidy(file) for file in files]
    failures = [result.stdout for result in results if result.returncode]
    print(*failures, sep="", end="", flush=True)
    return not failures


def main() -> bool:
    groups: dict[object, list[Path]] = defaultdict(list)
    for file in (Path(name).resolve() for name in names):
        if file in commands and file.name.endswith("_test.cpp"):
            commands[file] = with_gmock(commands[file])
            groups[file].append(file)
        elif (
            file not in commands
            or file.name.endswith("_bench.cpp")  # They share the names of their parts.
            or ALONE.search(file.read_text())
        ):
            groups[file].append(file)
        else:
            groups[file.parent, commands[file]].append(file)
    jobs = {join(files) if len(files) > 1 else files[0]: files for files in groups.values()}
    database = [
        {"directory": str(work.parent), "file": str(file), "arguments": [*command, "-c", str(file)]}
        for file, command in commands.items()
    ]
    (work / "compile_commands.json").write_text(json.dumps(database))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, jobs, jobs.values())))


sys.exit(0 if main() else 1)
