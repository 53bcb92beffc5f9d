"""An output never takes the place of a file that is still wanted."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    BIN,
    REPO,
    TIMEOUT,
    assert_one_line,
    mirror,
    noise,
    plant,
    resample,
    run,
    tree,
)

COMMANDS = [
    "sincline resample in.wav OUT --rate 16k",
    "sincline chain in.wav OUT gain=-3",
    "sincline convolve in.wav OUT --ir ir.wav",
    "sincline amp in.wav OUT --model amp.nam",
    "sincline generate OUT --features mel.npy --model tiny",
    "sincline live --latency 20 --seconds 0.01 --record OUT",
    "sincline-daw in.wav --bounce OUT",
]


@pytest.fixture(autouse=True)
def _files(source, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BIN / "fake"), prepend=":")
    soundfile.write("ir.wav", [0.5] * 2 + [0] * 98, 8000)
    np.save("mel.npy", noise(5, 3))
    shutil.copy(REPO / "tests" / "fixtures" / "wavenet-v1.safetensors", "tiny")
    config = {"receptive_field": 1, "bias": False}
    Path("amp.nam").write_text(
        json.dumps({"version": "0.5.0", "architecture": "Linear", "config": config, "weights": [1]})
    )
    Path("old.wav").write_text("old")


def words(command, output):
    if " live " in command and not (BIN / "fake" / "libportaudio.so.2").exists():
        pytest.skip("the stand-in for PortAudio is not built")
    program, *arguments = command.replace("OUT", output).split()
    return [BIN / program, *arguments]


def on_terminal(command, typed, output="old.wav", **streams):
    """The exit status, and what the screen showed."""
    ours, theirs = pty.openpty()
    with open(ours, "r+b", 0) as screen, open(theirs, "r+b", 0) as terminal:
        screen.write(typed.encode())
        streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.DEVNULL} | streams
        result = subprocess.run(words(command, output), timeout=TIMEOUT, check=False, **streams)
        terminal.write(b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += screen.read(4096)
    return result.returncode, shown.decode()


def is_kept():
    return Path("old.wav").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("command", "flag", "name"),
    [
        ("convolve in.wav OUT --ir ir.wav", "--ir", "ir.wav"),
        ("convolve in.wav OUT --ir -", "--ir", "ir.wav"),
        ("convolve ir.wav OUT --ir ir.wav", "--ir", "ir.wav"),
        ("amp in.wav OUT --model amp.nam --ir ir.wav", "--ir", "ir.wav"),
        ("amp in.wav OUT --model amp.nam", "--model", "amp.nam"),
        ("generate OUT --like in.wav --model tiny", "--like", "in.wav"),
        ("generate OUT --features mel.npy --model tiny", "--features", "mel.npy"),
        ("generate OUT --features mel.npy --model tiny", "--model", "tiny"),
        ("live --seconds 0.01 --ir ir.wav --record OUT", "--ir", "ir.wav"),
        ("live --seconds 0.01 --model amp.nam --record OUT", "--model", "amp.nam"),
    ],
)
def test_out_may_not_be_a_file_that_an_option_names(command, flag, name):
    before = Path(name).read_bytes()
    os.symlink(name, "link.wav")
    for output in [f"./{name}", "link.wav --overwrite"]:
        program, *arguments = words(f"sincline {command}", output)
        with open(name, "rb") as file:
            result = run(*arguments, program=program, stdin=file)
        assert result.returncode == 1
        assert_one_line(result.stderr, f"is the {flag} file")
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_terminal_is_asked_first(command):
    status, shown = on_terminal(command, "n\n")
    assert "replace old.wav? [y/N] " in shown
    assert (status, is_kept()) == (1, True)
    assert on_terminal(command, "y\n")[0] == 0
    assert soundfile.info("old.wav").frames > 0

    Path("old.wav").write_text("old")
    status, shown = on_terminal(f"{command} --overwrite", "n\n")
    assert (status, is_kept(), "?" in shown) == (0, False, False)


@pytest.mark.parametrize(
    ("typed", "agrees"), [("\n", False), ("\x04", False), ("yak\n", False), (" YES \n", True)]
)
def test_only_yes_is_yes(typed, agrees):
    assert (on_terminal(COMMANDS[0], typed)[0] == 0, is_kept()) == (agrees, not agrees)


def test_it_also_asks_when_the_audio_is_piped_in(source):
    command = "sincline resample - OUT --rate 16k"
    piped = {"stdin": None, "input": source.read_bytes()}
    assert (on_terminal(command, "n\n", **piped)[0], is_kept()) == (1, True)
    assert on_terminal(command, "y\n", **piped)[0] == 0
    assert soundfile.info("old.wav").frames == 16000


@pytest.mark.parametrize("stream", ["stdin", "stderr"])
def test_a_script_is_not_asked(stream):
    status, shown = on_terminal(COMMANDS[0], "n\n", **{stream: subprocess.DEVNULL})
    assert (status, is_kept(), "?" in shown) == (0, False, False)


@pytest.mark.parametrize("output", ["new.wav", "in.wav", "empty.wav", os.devnull])
def test_nothing_is_asked_where_no_other_file_is_at_stake(output):
    Path("empty.wav").touch()
    status, shown = on_terminal(COMMANDS[0], "n\n", output)
    assert (status, "?" in shown) == (0, False)


def damaged(kind):
    """The name of a file of which some can be read."""
    name = "bad." + kind.split()[-1]
    soundfile.write(name, noise(60000), 8000)
    content = Path(name).read_bytes()
    if kind.startswith("junk"):
        content = content[:9000] + bytes(999) + content[9000:]
    elif kind.startswith("gap"):
        page = content.index(b"OggS", len(content) // 2)
        content = content[:page] + content[content.index(b"OggS", page + 1) :]
    else:
        content = content[: len(content) * 3 // 4]
    Path(name).write_bytes(content)
    return name


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        *[
            ("resample OUT OUT --rate 16k", kind)
            for kind in ["cut wav", "cut flac", "junk in mp3", "gap in ogg"]
        ],
        ("resample OUT ./OUT --length 999 --overwrite", "cut flac"),
        ("resample OUT OUT --rate 16k --block 999 --gain 30", "cut wav"),
        ("resample - OUT --rate 16k", "cut wav"),
        ("convolve OUT OUT --ir ir.wav", "cut wav"),
        ("convolve in.wav in.wav --ir OUT", "cut wav"),
        ("amp OUT OUT --model amp.nam", "cut wav"),
    ],
)
def test_what_was_read_in_part_does_not_replace_the_input(command, kind):
    name = damaged(kind)
    before = tree(".")
    with open(name, "rb") as file:
        result = run(*command.replace("OUT", name).split(), stdin=file)
    assert result.returncode == 1
    assert_one_line(result.stderr, "is the input, and stays as it was")
    assert tree(".") == before


@pytest.mark.parametrize("flags", [[], ["--overwrite"], ["--mono"]])
def test_what_was_read_in_part_does_not_replace_a_good_output(flags):
    plant("a.wav")
    mirror()
    good = tree()
    os.truncate("in/a.wav", 2000)
    for _ in range(2):
        *_, failure, summary = mirror(*flags, status=1)
        assert failure.startswith("out/a.wav: stays as it was")
        assert "in/a.wav: is truncated" in failure
        assert summary == "0 converted, 0 up to date, 1 failed"
        assert tree() == good
    plant("a.wav")
    assert mirror() == ["0 converted, 1 up to date, 0 failed"]


def test_what_was_read_in_part_is_still_converted_where_nothing_is_lost():
    plant("a.wav")
    os.truncate("in/a.wav", 2000)
    resample("in/a.wav", "old.wav", "16k", warns="is truncated")
    assert mirror()[-1] == "0 converted, 1 damaged and converted in part, 0 up to date, 0 failed"
    assert tree()["a.wav"] == Path("old.wav").read_bytes()
    assert mirror("--mono")[-1].startswith("0 converted, 1 damaged")
    assert soundfile.info("out/a.wav").channels == 1
