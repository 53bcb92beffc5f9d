"""sincline.exe, the DLL and the app, from the zip."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import hosting
import live_support
import numpy as np
import pytest
import soundfile

NAME = "Голос 音声 🎸"


@pytest.fixture
def exe(unpacked):
    return ["wine", unpacked / "bin" / "sincline.exe"]


def run(*command, status=0, **options):
    options.setdefault("input", b"")
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=60, **options)
    assert done.returncode == status, done.stderr.decode()
    return done


def write(path, seconds=1, title=None):
    with soundfile.SoundFile(path, "w", 44100, 2) as file:
        if title:
            file.title = title
        file.write(hosting.noise(2, int(44100 * seconds)).T)


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "ogg", "aiff"])
def test_a_file_with_any_name_converts_as_on_this_system(exe, kind):
    write(f"{NAME}.{kind}", title=NAME)
    options = ["--rate", "48k", "--format", "float32"]
    said = run(*exe, "resample", f"{NAME}.{kind}", f"{NAME} 2.wav", *options).stderr.decode()
    run(hosting.BIN / "sincline", "resample", f"{NAME}.{kind}", "linux.wav", *options)
    error = hosting.error_db(soundfile.read(f"{NAME} 2.wav")[0], soundfile.read("linux.wav")[0])
    assert error < (-110 if kind == "mp3" else -120)  # That decoder rounds otherwise here.
    assert "\r" not in said
    assert sorted(os.listdir()) == sorted([f"{NAME}.{kind}", f"{NAME} 2.wav", "linux.wav"])


@pytest.mark.parametrize("kind", ["flac", "mp3", "ogg", "opus", "m4a"])
def test_it_writes_each_type_with_its_tags(exe, kind):
    write("in.flac", title=NAME)
    run(*exe, "resample", "in.flac", f"out.{kind}", "--rate", "48k")
    run(hosting.BIN / "sincline", "resample", f"out.{kind}", "back.flac", "--rate", "48k")
    with soundfile.SoundFile("back.flac") as back:
        assert (back.title, back.frames) == (NAME, 48000)


def test_an_error_names_the_file(exe):
    said = run(*exe, "resample", f"{NAME}.wav", "out.wav", "--rate", "8k", status=1).stderr
    assert said.decode() == f"sincline: {NAME}.wav: cannot open: No such file or directory\n"


def test_pipes_are_binary(exe):
    samples = np.tile(np.frombuffer(b"\r\n\x1a\n\n\r", "<i2"), 40_000)
    soundfile.write("in.wav", samples, 8000)
    piped = run(*exe, "resample", "-", "-", "--rate", "8k", input=Path("in.wav").read_bytes())
    assert piped.stdout.endswith(samples.tobytes())


def test_a_file_is_replaced_in_place_and_a_model_by_no_name(exe):
    write("a.wav")
    run(*exe, "resample", "a.wav", "a.wav", "--rate", "16k")
    assert (soundfile.info("a.wav").frames, os.listdir()) == (16000, ["a.wav"])
    Path(f"{NAME}.nam").write_bytes(hosting.model_text())
    run(*exe, "amp", "a.wav", "b.wav", "--model", f"{NAME}.nam")
    said = run(*exe, "amp", "a.wav", "B.WAV", "--model", f"{NAME}.nam", "--ir", "b.wav", status=1)
    assert b"cannot replace it" in said.stderr


def test_a_path_may_be_long(exe):
    deep = Path(*[NAME + "x" * 90] * 3)
    deep.mkdir(parents=True)
    write(deep / "in.wav")
    run(*exe, "resample", deep / "in.wav", deep / "out.wav", "--rate", "16k")
    assert soundfile.info(deep / "out.wav").frames == 16000
    assert b"2 converted" in run(*exe, "resample", deep.parts[0], "out", "--rate", "8k").stderr


def test_a_folder_is_known_in_any_case(exe):
    Path("Музыка/Live").mkdir(parents=True)
    write("Музыка/a.wav")
    write("Музыка/Live/a.wav", 2)
    command = [*exe, "resample", "--rate", "8k", "--overwrite", "Музыка"]
    assert b"lies inside IN" in run(*command, "МУЗЫКА\\live", status=1).stderr
    assert soundfile.info("Музыка/Live/a.wav").frames == 88200
    for _ in range(2):
        run(*command, "музыка\\8k")
    assert len(list(Path("Музыка").rglob("*.wav"))) == 4


def test_outputs_that_differ_only_in_case_clash(exe):
    Path("in").mkdir()
    write("in/Дубль.wav", 2)
    write("in/дубль.flac")
    options = ["--rate", "8k", "--type", "flac", "--overwrite"]
    assert b"another input also" in run(*exe, "resample", "in", "out", *options, status=1).stderr
    assert [soundfile.info(path).frames for path in Path("out").glob("*.flac")] == [8000]


def test_a_folder_is_converted_once(exe):
    deep = Path("in", NAME)
    deep.mkdir(parents=True)
    for folder in (Path("in"), deep):
        write(folder / f"{NAME}.flac")
    command = ["resample", "in", "out", "--rate", "16k"]
    assert b"2 converted" in run(*exe, *command).stderr
    made = {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.flac")}
    run(*exe, *command)
    run(hosting.BIN / "sincline", *command)
    assert len(made) == 2
    assert made == {path: path.stat().st_mtime_ns for path in made}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_end_in_the_middle_leaves_the_old_file_and_nothing_else(exe, number):
    write("in.wav", 5)
    Path("out.wav").write_bytes(b"old")
    command = [*exe, "resample", "-", "out.wav", "--rate", "48k"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(Path("in.wav").read_bytes()[:-1000])
        process.stdin.flush()
        live_support.wait_until(lambda: len(os.listdir()) == 3, process)
        process.send_signal(number)
        process.wait(60)
    live_support.wait_until(lambda: len(os.listdir()) == 2)
    assert Path("out.wav").read_bytes() == b"old"


def test_a_c_program_links_the_dll(unpacked):
    Path("main.c").write_text(
        """#include <sincline/sincline.h>
        #include <stdio.h>
        int main(void) {
            const char* words[] = {"highpass=-1"};
            sincline_chain* chain = NULL;
            if (!sincline_chain_create_from_words(words, 1, NULL, 0, &chain)) return 1;
            return puts(sincline_last_error()) < 0;
        }"""
    )
    flags = [f"-I{unpacked}/include", f"-L{unpacked}/lib", "-lsincline"]
    run("x86_64-w64-mingw32-gcc-posix", "main.c", "-o", "main.exe", *flags)
    shutil.copy(unpacked / "bin" / "sincline.dll", ".")
    assert b"hz" in run("wine", "main.exe").stdout


@pytest.fixture
def sound_card(monkeypatch):
    with live_support.private_audio() as settings:
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        with live_support.pulse_server():
            run("pactl", "set-default-source", "mic.monitor")
            run("pactl", "set-default-sink", "spk")
            yield


@pytest.mark.usefixtures("sound_card")
def test_live_plays_through_wasapi_until_ctrl_c(exe):
    soundfile.write(
        "tone.wav", 0.5 * np.sin(2 * np.pi * 440 * np.arange(44100 * 60) / 44100), 44100
    )
    command = [*exe, "live", "--json", "--latency", 200, "--record", f"{NAME}.wav"]
    with (
        live_support.running("paplay", "--device", "mic", "tone.wav"),
        live_support.running(*command, stdout=subprocess.PIPE) as process,
    ):
        take = Path(f"{NAME}.wav")
        live_support.wait_until(lambda: take.exists() and take.stat().st_size > 600_000, process)
        process.send_signal(signal.SIGINT)
        totals = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, totals["output"]["api"]) == (0, "Windows WASAPI")
    assert totals["input"]["peak_db"] == pytest.approx(-6, abs=0.5)
    assert len(live_support.recorded(take)) == totals["recording"]["frames"]


@pytest.mark.usefixtures("sound_card")
def test_live_sees_that_a_device_ran_dry_which_portaudio_does_not_report(exe):
    command = [*exe, "live", "--json", "--latency", 200, "--record", "take.wav"]
    with live_support.running(*command, stdout=subprocess.PIPE) as process:
        take = Path("take.wav")
        live_support.wait_until(lambda: take.exists() and take.stat().st_size > 100_000, process)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        process.send_signal(signal.SIGCONT)
        size = take.stat().st_size
        live_support.wait_until(lambda: take.stat().st_size > size + 400_000, process)
        process.send_signal(signal.SIGINT)
        totals = json.loads(process.communicate(timeout=60)[0])
    assert 1 <= totals["output"]["xruns"] <= 3
    assert 1 <= totals["input"]["xruns"] <= 3


@pytest.mark.usefixtures("sound_card")
def test_live_asks_for_exclusive_mode_which_wine_refuses(exe):
    said = run(*exe, "live", "--exclusive", "--seconds", 0.1, status=1).stderr
    assert b"leave out --exclusive" in said


def test_the_app_opens_and_saves_its_rig(unpacked):
    (users := Path(os.environ["WINEPREFIX"], "drive_c", "users")).mkdir(parents=True, exist_ok=True)
    settings = "*/AppData/Roaming/Sincline/Sincline.settings"
    for earlier in users.glob(settings):
        earlier.unlink()  # The app does not write again what is unchanged.

    def saved():
        return any("filterState" in file.read_text() for file in users.glob(settings))

    run("wineserver", "--wait")
    command = ["xvfb-run", "--auto-servernum", "wine", unpacked / "plugins" / "Sincline.exe"]
    with live_support.running(*command) as process:
        try:
            live_support.wait_until(saved, process)
        finally:
            run("wineserver", "--kill")
            process.wait(60)
