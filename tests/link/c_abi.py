"""Describes the C interface as a compiler sees it. Run it to print what c_abi.txt should hold."""

import re
import subprocess
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).parents[2] / "engine" / "include"
# Padding holds rubbish, so a struct with any could not grow into it.
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wpadded", "-Wstrict-prototypes", "-Werror"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def describe():
    """One line for each type, member, constant and function."""
    headers = sorted(INCLUDE.glob("sincline/**/*.h"))
    text = re.sub(r"//.*", "", "".join(header.read_text() for header in headers))
    prints = []
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
        prints.append(f'"struct {name}: %zu bytes\\n", sizeof({name})')
        for kind, member in re.findall(r"\s*([^;]+) (\w+);", body):
            prints.append(f'"member {name}.{member}: {kind} at %zu\\n", offsetof({name}, {member})')
    for kind, name in re.findall(r"typedef (\w+) (\w+);", text):
        prints.append(f'"type {name}: {kind}\\n"')
    for name in re.findall(r"(SINCLINE_\w+)(?: =| \()", text):
        prints.append(f'"constant {name}: %g\\n", (double){name}')

    with tempfile.TemporaryDirectory() as folder:
        source, program, prototypes = (Path(folder, name) for name in ("abi.c", "abi", "aux"))
        body = "".join(f"printf({arguments});\n" for arguments in prints)
        source.write_text(
            f"#include <sincline/sincline.h>\n#include <stdio.h>\nint main(void) {{\n{body}}}\n"
        )
        output_of("gcc", *STRICT, "-I", INCLUDE, "-aux-info", prototypes, source, "-o", program)
        functions = re.findall(r"extern (.*?)(sincline_\w+) (\(.*\));", prototypes.read_text())
        lines = output_of(program).splitlines()
    lines += [f"function {name}: {result}{arguments}" for result, name, arguments in functions]
    return sorted(lines)


if __name__ == "__main__":
    print("\n".join(describe()))
