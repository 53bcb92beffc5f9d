"""Output appears whole or not at all; memory is bounded; progress shows only on a terminal."""

import os
import pty
import resource
import select
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from support import (
    OPEN_SIZE,
    SANITIZED,
    SINCLINE,
    TIMEOUT,
    goal,
    refusal,
    resample,
    run,
    wav_bytes,
)

STREAM_HEADER = wav_bytes(b"", data_size=OPEN_SIZE, riff_size=OPEN_SIZE)


def start_streaming(target, **options):
    command = [SINCLINE, "resample", "-", target, "--rate", "16k"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, **options)
    process.stdin.write(STREAM_HEADER)
    return process


def feed(process, size):
    process.stdin.write(bytes(size))
    process.stdin.flush()


def test_out_may_be_in(source):
    resample(source, "expected.wav", "16k")
    resample(source, source, "16k")
    assert source.read_bytes() == Path("expected.wav").read_bytes()
    assert sorted(os.listdir()) == ["expected.wav", "in.wav"]


@pytest.mark.parametrize("target", ["out.wav", "out.flac", "out.ogg", "out.mp3", "out.aiff"])
@pytest.mark.parametrize("missing_bytes", [1, 3000])
def test_a_failed_write_keeps_the_old_file(source, target, missing_bytes):
    # A limit on the size of files fails a write just as a full disk does.
    resample(source, target, "16k")
    limit = Path(target).stat().st_size - missing_bytes
    Path(target).write_bytes(b"old")
    line = refusal(
        source,
        target,
        "16k",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert f"{target}: cannot write: File too large" in line
    assert Path(target).read_bytes() == b"old"
    assert sorted(os.listdir()) == ["in.wav", target]


def test_a_full_device_is_an_error(source):
    with open("/dev/full", "wb") as full:
        line = refusal(source, "-", "16k", stdout=full)
    assert "standard output: cannot write: No space left on device" in line


def test_a_closed_pipe_is_an_error(source):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert "Broken pipe" in refusal(source, "-", "16k", stdout=pipe)


def has_nameless_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_the_old_file_and_leaves_nothing(number):
    Path("out.wav").write_bytes(b"old")
    # Background jobs inherit an ignored SIGINT.
    with start_streaming(
        "out.wav", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        feed(process, 2 << 20)  # More than a pipe holds, so output has been written.
        assert Path("out.wav").read_bytes() == b"old"
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert Path("out.wav").read_bytes() == b"old"
    if number != signal.SIGKILL or has_nameless_files():
        assert os.listdir() == ["out.wav"]


def test_a_reader_of_the_old_file_is_not_disturbed(source):
    Path("out.wav").write_bytes(b"old")
    with open("out.wav", "rb") as old:
        resample(source, "out.wav", "16k")
        assert old.read() == b"old"
    assert soundfile.info("out.wav").frames == 16000


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_a_link(source, exists):
    os.mkdir("links")
    os.symlink("../real.wav", "links/out.wav")
    if exists:
        Path("real.wav").write_bytes(b"old")
    resample(source, "links/out.wav", "16k")
    assert os.readlink("links/out.wav") == "../real.wav"
    assert soundfile.info("real.wav").frames == 16000


def test_permissions_are_kept_or_follow_the_umask(source):
    resample(source, "out.wav", "16k", umask=0o027)
    assert stat.S_IMODE(os.stat("out.wav").st_mode) == 0o640
    os.chmod("out.wav", 0o664)
    resample(source, "out.wav", "16k", umask=0o077)
    assert stat.S_IMODE(os.stat("out.wav").st_mode) == 0o664


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_write_protected_file_is_not_replaced(source):
    Path("out.wav").touch(0o444)
    assert "Permission denied" in refusal(source, "out.wav", "16k")


@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_a_fifo_is_written_and_not_replaced(source, extension):
    fifo = f"fifo.{extension}"
    os.mkfifo(fifo)
    with subprocess.Popen([SINCLINE, "resample", source, fifo, "--rate", "16k"]) as process:
        received = Path(fifo).read_bytes()
    assert process.returncode == 0
    assert Path(fifo).is_fifo()
    resample(source, f"out.{extension}", "16k")
    assert received == Path(f"out.{extension}").read_bytes()


def test_the_null_device_is_written_and_not_replaced(source):
    resample(source, os.devnull, "16k")
    assert Path(os.devnull).is_char_device()


def test_a_place_that_cannot_take_a_file_is_named(source):
    os.mkdir("folder.wav")
    assert "folder.wav: is a folder" in refusal(source, "folder.wav", "16k")
    assert "no/out.wav: cannot create: No such file" in refusal(source, "no/out.wav", "16k")


def test_audio_flows_through_pipes_before_the_input_ends():
    with start_streaming("-", stdout=subprocess.PIPE) as process:
        feed(process, 4000)
        assert len(process.stdout.read(4000)) == 4000
        process.communicate(timeout=TIMEOUT)


def test_audio_is_not_poured_onto_a_terminal(source):
    controller, terminal = pty.openpty()
    with open(controller, "rb"), open(terminal, "wb") as file:
        assert "is a terminal" in refusal(source, "-", "16k", stdout=file)


def test_long_work_shows_progress_only_on_a_terminal():
    controller, terminal = pty.openpty()
    with (
        open(controller, "rb", buffering=0) as screen,
        open(terminal, "wb") as file,
        start_streaming("quiet.wav", stderr=subprocess.PIPE) as quiet,
        start_streaming("shown.wav", stderr=file) as shown,
    ):
        text = b""
        for _ in range(TIMEOUT * 20):
            feed(quiet, 4000)
            feed(shown, 4000)
            if select.select([screen], [], [], 0.05)[0]:
                text += screen.read(1000)
            if text.count(b"real time") >= 2:
                break
        assert b" done, " in text
        assert b"\n" not in text
        assert quiet.communicate(timeout=TIMEOUT)[1] == b""


# A child's peak starts at its parent's size, so a small parent goes between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.skipif(SANITIZED, reason="sanitizers use memory of their own")
@pytest.mark.parametrize(
    ("channels", "frames", "in_rate", "out_rate", "flags"),
    [
        pytest.param(2, 30_000_000, 48000, 16000, [], id="long"),
        pytest.param(2, 8_000_000, 48000, 16000, ["--block", 4096], id="long in blocks"),
        pytest.param(1024, 14000, 44100, 48000, [], id="wide"),
        pytest.param(1, 20000, 100, 102400, [], id="far up"),
        pytest.param(1, 2_000_000, 102400, 100, [], id="far down"),
        pytest.param(1024, 14, 100, 102400, [], id="wide and far up"),
        pytest.param(2, 8_000_000, 44100, 8000, ["--threads=99", "--quality=best"], id="threads"),
        pytest.param(2, 10_000_000, 48000, "--length=9000001", ["--mono"], id="long to a length"),
        pytest.param(1024, 20000, 44100, "--scale=0.18", [], id="wide and scaled"),
        pytest.param(2, 4_000_000, 44100, "--scale=0.001", [], id="scaled far down"),
    ],
)
def test_memory_stays_under_100_mb(channels, frames, in_rate, out_rate, flags):
    with open("in.wav", "wb") as file:
        file.write(wav_bytes(b"", rate=in_rate, channels=channels, data_size=0))
        file.truncate(44 + 2 * channels * frames)
    command = [SINCLINE, "resample", "in.wav", os.devnull, *goal(out_rate), "--backend", "cpu"]
    result = run("-c", MEASURE, *command, *flags, program=sys.executable)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) * 1024 < 100e6
