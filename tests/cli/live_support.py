"""Private sound servers, and `sincline live` as a running process."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from support import SINCLINE, TIMEOUT, run, wav_chunks, wav_samples

# PortAudio aborts unless ALSA's configuration names something that it cannot open.
NO_ALSA_DEVICES = "pcm.absent { type hw card 99 }\n"


@contextlib.contextmanager
def private_audio():
    """Settings under which no program finds the machine's own devices or sound servers."""
    # pytest's folders have names too long for a socket.
    with tempfile.TemporaryDirectory(prefix="sincline-") as folder:
        Path(folder, "alsa.conf").write_text(NO_ALSA_DEVICES)
        yield {
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            "PULSE_SERVER": f"unix:{folder}/pulse.socket",
            "PULSE_COOKIE": f"{folder}/cookie",
            "PULSE_STATE_PATH": folder,
            "XDG_RUNTIME_DIR": folder,
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "JACK_DEFAULT_SERVER": Path(folder).name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }


def wait_until(condition, process=None):
    deadline = time.monotonic() + 60
    while not condition():
        assert process is None or process.poll() is None, f"{process.args} ended early"
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False, timeout=60).returncode == 0


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")


@contextlib.contextmanager
def running(*command, **options):
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, command)), **quiet | options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()


def ask_for_realtime():
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(30))


@contextlib.contextmanager
def pulse_server():
    """`vmic` hears what is played to the sink `mic`, at 44.1 kHz. `vspk` is the sink `spk`."""
    need("pulseaudio", "pactl")
    Path(os.environ["ALSA_CONFIG_PATH"]).write_text(
        NO_ALSA_DEVICES
        + 'pcm.vmic { type pulse device "mic.monitor" }\npcm.vspk { type pulse device spk }\n'
        + 'pcm.default { type asym capture.pcm "vmic" playback.pcm "vspk" }\n'
    )
    # With rewinds, a null sink takes back audio that its monitor has already passed on.
    sink = "module-null-sink format=float32le norewinds=1"
    socket = os.environ["PULSE_SERVER"].removeprefix("unix:")
    with running(
        *["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"],
        *["--realtime=no", "--high-priority=no", "--disable-shm=yes"],
        f"--load={sink} sink_name=mic rate=44100 channels=1",
        f"--load={sink} sink_name=spk rate=48000 channels=2",
        f"--load=module-native-protocol-unix socket={socket} auth-anonymous=1",
        env=os.environ | {"HOME": os.environ["XDG_RUNTIME_DIR"]},
        preexec_fn=ask_for_realtime,
    ) as server:
        wait_until(lambda: succeeds("pactl", "info"), server)
        yield server


@contextlib.contextmanager
def jack_server():
    need("jackd", "jack_lsp")
    name = os.environ["JACK_DEFAULT_SERVER"]
    with running("jackd", "-n", name, "-R", "-d", "dummy", "-r", 48000, "-p", 1024) as server:
        wait_until(lambda: succeeds("jack_lsp"), server)
        yield server
    # A client that outlives the server leaves its semaphore behind.
    for leftover in Path("/dev/shm").glob(f"jack_sem.*_{name}_*"):
        leftover.unlink()


def live(*flags, status=0, **options):
    """Runs to the end, and returns the totals and what was said."""
    result = run("live", "--json", *flags, **options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout), own_lines(result.stderr)


def own_lines(text):
    """Any other line would be a driver's chatter."""
    assert all(line.startswith("sincline: ") for line in text.splitlines()), text
    return text


@contextlib.contextmanager
def recording_live(*flags):
    """The running process, once take.wav holds a quarter of a second or so."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running(SINCLINE, "live", "--json", "--record", "take.wav", *flags, **pipes) as process:
        take = Path("take.wav")
        wait_until(lambda: take.exists() and take.stat().st_size > 80_000, process)
        yield process


def outcome(process, status):
    totals, said = process.communicate(timeout=TIMEOUT)
    assert process.returncode == status, said
    return json.loads(totals), own_lines(said)


def recorded(path="take.wav", *, whole=True):
    """The samples of a file whose header promises no more than is there, or exactly that."""
    content = Path(path).read_bytes()
    size = int.from_bytes(content[4:8], "little") + 8
    assert size == len(content) if whole else size <= len(content)
    assert content[:size].endswith(wav_chunks(content[:size])[b"data"])
    samples = wav_samples(content[:size])
    assert len(samples) == int.from_bytes(wav_chunks(content[:size])[b"fact"], "little")
    return samples


def tone_level(samples, hertz, rate=48000):
    """The amplitude within 100 Hz of `hertz`, over the last quarter of a second."""
    tail = samples[-rate // 4 :]
    window = np.blackman(len(tail))
    power = np.abs(np.fft.rfft(tail * window)) ** 2
    near = np.abs(np.fft.rfftfreq(len(tail), 1 / rate) - hertz) < 100
    return np.sqrt(4 * power[near].sum() / (len(tail) * np.sum(window**2)))
