"""A folder run again: finished work stays, stale work is redone, and nobody's file is lost."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    SINCLINE,
    STATE,
    TIMEOUT,
    chunk,
    mirror,
    noise,
    pcm16,
    plant,
    refusal,
    run,
    tree,
    wav_bytes,
    wav_samples,
)

JOURNAL = Path("out", STATE)
FIXTURES = Path(__file__).parent / "fixtures"


def identities():
    """What changes when an output is written again."""
    files = {name: Path("out", name).stat() for name in tree()}
    return {name: (status.st_ino, status.st_mtime_ns) for name, status in files.items()}


@pytest.fixture
def done():
    """The outputs of a finished run."""
    plant("a.wav", "x/b.wav")
    mirror()
    return tree()


def test_only_what_is_missing_is_made(done):
    before = identities()
    os.remove("out/a.wav")
    plant("c.wav")
    assert mirror("--threads", 3, "--backend", "cpu") == ["2 converted, 1 up to date, 0 failed"]
    assert identities()["x/b.wav"] == before["x/b.wav"]
    assert tree()["a.wav"] == done["a.wav"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("--rate=16k", "--rate=11k"),
        ("--scale=2", "--scale=2.001"),
        ("--length=16000", "--rate=16000"),
        ("--length=900", "--length=901"),
        *[
            ("--rate=16k", f"--rate=16k {flag}")
            for flag in [
                "--mono",
                "--quality=best",
                "--phase=minimum",
                "--format=pcm24",
                "--no-dither",
                "--gain=-3",
                "--clip",
            ]
        ],
    ],
)
def test_other_settings_redo_the_outputs(first, second):
    plant("a.wav")
    goal, *flags = second.split()
    mirror(*flags, rate=goal, target="fresh")
    mirror(rate=first)
    assert mirror(*flags, rate=goal)[0].startswith("1 converted (1 redone")
    assert tree() == tree("fresh")


@pytest.mark.parametrize("offset", [44, 2000, -1])
def test_an_input_that_changed_is_redone_even_with_its_old_size_and_time(done, offset):
    path = Path("in/a.wav")
    old = path.stat()
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    # The clock of a file system ticks only every few milliseconds.
    while path.stat().st_ctime_ns == old.st_ctime_ns:
        path.write_bytes(content)
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert mirror()[0].startswith("1 converted (1 redone for new settings or input), 1 up to date")
    assert tree()["a.wav"] != done["a.wav"]


def test_a_copied_corpus_and_a_moved_out_need_no_work(done):
    shutil.copytree("in", "copy", copy_function=shutil.copy)
    os.rename("out", "moved")
    assert mirror(source="copy", target="moved") == ["0 converted, 2 up to date, 0 failed"]


@pytest.mark.parametrize("size", [0, 1000])
def test_an_output_that_was_cut_short_is_made_again(done, size):
    os.truncate("out/a.wav", size)
    assert mirror() == ["1 converted, 1 up to date, 0 failed"]
    assert tree() == done


@pytest.mark.parametrize("keep", [0, 5, 17, 60, -3, None])
def test_a_torn_or_lost_state_costs_only_time(done, keep):
    JOURNAL.write_bytes(bytes(300) if keep is None else JOURNAL.read_bytes()[:keep])
    assert mirror()[0].endswith(" 0 failed")
    assert tree() == done
    assert mirror() == ["0 converted, 2 up to date, 0 failed"]


@pytest.mark.parametrize("whose", ["a stranger's", "edited", "another corpus's"])
def test_a_file_in_the_way_stays_unless_overwriting(whose):
    plant("a.wav")
    if whose == "a stranger's":
        plant("a.wav", folder="out")
    elif whose == "edited":
        mirror()
        Path("out/a.wav").write_bytes(tree()["a.wav"] + b"a tag")
    else:
        plant("a.wav", folder="other")
        mirror(source="other")
    before = tree()
    assert mirror(status=1)[0].startswith("out/a.wav: is in the way")
    assert tree() == before
    assert mirror("--overwrite") == ["1 converted, 0 up to date, 0 failed"]
    assert tree() != before


def test_outputs_that_no_longer_match_are_named_and_kept(done):
    os.remove("in/a.wav")
    Path("in/x/b.wav").write_bytes(b"")
    for _ in range(2):
        *warnings, failure, _ = mirror(status=1)
        assert sorted(line.split(": ")[1] for line in warnings) == ["out/a.wav", "out/x/b.wav"]
        assert all("left from an earlier run" in line for line in warnings)
        assert failure == "in/x/b.wav: is empty"
    assert tree() == done


def test_a_great_many_stale_outputs_are_counted():
    plant(*(f"{number}.wav" for number in range(15)))
    mirror()
    lines = mirror("--type", "flac")
    assert len(lines) == 12
    assert lines[-2].startswith("warning: 15 outputs in all are left")


def test_two_corpora_can_share_an_out_and_the_state_does_not_grow(done):
    plant("c.wav", folder="other")
    assert mirror(source="other") == ["1 converted, 0 up to date, 0 failed"]
    for rate in range(16005, 15999, -1):
        mirror(rate=rate)
    assert len(JOURNAL.read_bytes().splitlines()) <= 1 + 2 * 3
    assert mirror() == ["0 converted, 2 up to date, 0 failed"]
    assert mirror(source="other") == ["0 converted, 1 up to date, 0 failed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_resumes(number):
    # No two Ogg files are alike, so only the state can tell that one is finished.
    plant("a.wav", "b.wav", "d.wav")
    plant("c.wav", frames=0)
    os.truncate("in/c.wav", 1 << 28)
    command = [
        SINCLINE,
        "resample",
        "in",
        "out",
        "--rate",
        "16k",
        "--type",
        "ogg",
        "--threads",
        "1",
    ]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not Path("out/b.ogg").exists() and process.poll() is None:
            time.sleep(0.005)
        second = run(*command[1:])
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert (second.returncode, "another run is writing" in second.stderr) == (1, True)

    plant("c.wav")
    # As a kill leaves it where files cannot be nameless.
    Path("out/.sincline-123456").write_bytes(b"half")
    Path("out/.sincline-notes").write_bytes(b"mine")
    assert mirror("--type", "ogg") == ["2 converted, 2 up to date, 0 failed"]
    assert sorted(tree()) == [".sincline-notes", "a.ogg", "b.ogg", "c.ogg", "d.ogg"]


def test_a_kill_between_the_record_and_its_output_loses_nothing(done):
    os.link("out/a.wav", "old.wav")
    mirror(rate="11k")
    os.replace("old.wav", "out/a.wav")
    assert mirror(rate="11k")[0].startswith("1 converted (1 redone")
    assert soundfile.info("out/a.wav").samplerate == 11000


def test_a_state_that_cannot_grow_stops_the_run():
    plant(*(f"{number}.wav" for number in range(30)), frames=10)
    limit = (1000, 1000)
    lines = mirror(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert lines[0] == f"{JOURNAL}: cannot write: File too large"
    assert lines[2].startswith("stopped")
    made = len(tree())
    assert mirror() == [f"{30 - made} converted, {made} up to date, 0 failed"]


def test_a_full_disk_stops_the_run():
    plant(*(f"{number}.wav" for number in range(30)), frames=4000)
    os.mkdir("out")
    small_disk = ["-rm", "sh", "-c", 'mount -t tmpfs -o size=200k none out && exec "$@"', "sh"]
    if not shutil.which("unshare") or run(*small_disk, "true", program="unshare").returncode != 0:
        pytest.skip("a small disk cannot be mounted here")
    command = [SINCLINE, "resample", "in", "out", "--rate", "16k", "--threads", 4]
    result = run(*small_disk, *command, program="unshare")
    failure, _, last = result.stderr.splitlines()
    assert result.returncode == 1
    assert failure.endswith("No space left on device")
    assert "to go; the same command resumes" in last


@pytest.mark.parametrize(
    ("version", "more"),
    [(1, ""), (2, "; 1 turned down, and --gain -1.23 would fit all files alike")],
)
def test_stored_state_is_understood(version, more):
    names = ["a.wav", "x/two\nlines\\.wav"]
    for name in names:
        for folder, content in [("in", wav_bytes(bytes(range(256)) * 300)), ("out", b"done")]:
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            os.utime(path, (1_700_000_000, 1_700_000_000))
    shutil.copy(FIXTURES / f"state_v{version}", JOURNAL)
    flags = ["--mono", "--phase", "minimum", "--format", "pcm24", "--no-dither"]
    for _ in range(2):
        assert mirror(*flags) == ["0 converted, 2 up to date, 0 failed" + more]
    assert JOURNAL.read_text().startswith("sincline state 2\n")


def test_what_version_1_left_clipped_is_redone_and_all_else_is_kept():
    plant("a.wav", "b.wav")
    soundfile.write("in/loud.wav", np.repeat([0.99, -0.99], 400), 8000)
    plant("c.wav", folder="other")
    mirror(source="other")
    mirror(target="fresh")
    mirror()
    fitted = JOURNAL.read_text().splitlines()[1:]
    mirror("--clip")
    # As version 1 has it: outputs that clip, with the default's settings and no sixth number.
    settings = fitted[0].split()[0]
    lines = [line.split() for line in JOURNAL.read_text().splitlines()[1:]]
    records = "".join(" ".join([settings, *line[1:5], line[6]]) + "\n" for line in lines)
    JOURNAL.write_text("sincline state 1\n" + records)

    assert mirror()[-1].startswith("1 converted (1 redone for new settings or input), 2 up to date")
    assert tree()["loud.wav"] == tree("fresh")["loud.wav"]
    assert mirror(source="other") == ["0 converted, 1 up to date, 0 failed"]


def as_version_1():
    """Has the state vouch for the outputs as they are now, as the release before would."""
    lines = [line.split() for line in JOURNAL.read_text().splitlines()[1:]]
    JOURNAL.write_text(
        "sincline state 1\n" + "".join(" ".join([*line[:5], line[6]]) + "\n" for line in lines)
    )


def test_what_version_1_cut_short_is_redone():
    plant("a.wav", "b.wav", frames=8000)
    mirror()
    whole, status = tree(), os.stat("out/a.wav")
    # The same size and time, with a header that gives half and a chunk that takes the rest.
    half = wav_bytes(whole["a.wav"][44:32044], rate=16000, after=chunk(b"JUNK", bytes(31992)))
    Path("out/a.wav").write_bytes(half)
    os.utime("out/a.wav", ns=(status.st_atime_ns, status.st_mtime_ns))
    as_version_1()
    assert mirror() == ["1 converted (1 redone for new settings or input), 1 up to date, 0 failed"]
    assert tree() == whole


def test_what_version_1_left_out_of_joined_files_is_made_up():
    plant("a.wav", frames=8000)
    soundfile.write("more.ogg", noise(8000), 8000)
    with open("in/a.wav", "ab") as file:
        file.write(Path("more.ogg").read_bytes())
    mirror("--format=pcm16")
    whole, status = tree(), os.stat("out/a.wav")
    filler = chunk(b"JUNK", bytes(status.st_size - 64052))
    half = wav_bytes(whole["a.wav"][-128000:-64000], rate=16000, after=filler)
    Path("out/a.wav").write_bytes(half)
    os.utime("out/a.wav", ns=(status.st_atime_ns, status.st_mtime_ns))
    as_version_1()
    assert "1 redone" in mirror("--format=pcm16")[0]
    assert tree() == whole


def test_an_output_with_other_dither_is_not_in_the_way_but_an_edited_one_is():
    plant("same.wav", "louder.wav", "shorter.wav", "tagged.wav")
    mirror("--format", "float64", target="exact")
    os.mkdir("out")
    rng = np.random.default_rng(1)
    for name, content in tree("exact").items():
        samples = wav_samples(content)
        samples += rng.triangular(-1, 0, 1, samples.shape) / 32768
        samples = {"louder.wav": samples * 1.01, "shorter.wav": samples[:-9]}.get(name, samples)
        tags = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Mine\0")) if name == "tagged.wav" else b""
        Path("out", name).write_bytes(wav_bytes(pcm16(samples), rate=16000, before=tags))
    *failures, summary = mirror(status=1)
    assert [line.split(": is in the way")[0] for line in failures] == [
        "out/louder.wav",
        "out/shorter.wav",
        "out/tagged.wav",
    ]
    assert summary == "1 converted, 0 up to date, 3 failed"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"sincline state 3\n", "later release"), (b"notes\n", "is damaged")]
)
def test_state_that_is_not_understood_is_left_alone(done, content, cause):
    JOURNAL.write_bytes(content)
    assert cause in refusal("in", "out", "11k")
    assert (JOURNAL.read_bytes(), tree()) == (content, done)
