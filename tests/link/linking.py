"""What the tests of linking share."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SINCLINE_BIN", ROOT / "build" / "bin")).resolve().parent
LIBRARY = BUILD / "lib" / "libsincline.so"
VERSION = re.search(r"project\(Sincline VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def run(*command, **variables):
    """Its output. It must succeed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        [str(part) for part in command], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def needed_libraries(file):
    return re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", file))
