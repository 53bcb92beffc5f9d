"""The plugin in pedalboard."""

import re
import sys
from pathlib import Path

import hosting
import numpy as np
import pytest
import rig
import soundfile
from hosting import error_db, load, noise, run, state_of

SHARED = hosting.ROOT.parent / "shared" / "data"


@pytest.fixture(scope="module")
def loaded():
    return load()


@pytest.fixture
def plugin(loaded):
    loaded.raw_state = hosting.wrapped(state_of())
    return loaded


def without_dc(audio, rate):
    """The high-pass that follows a model: first-order Butterworth, at 5 Hz."""
    size = 1 << 18
    delay = np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size)
    k = np.tan(np.pi * 5 / rate)
    gain = (1 - delay) / (1 + k - (1 - k) * delay)
    return np.fft.irfft(np.fft.rfft(audio, size) * gain)[:, : audio.shape[1]]


def test_the_parameters_have_their_names(plugin):
    assert [parameter.name for parameter in plugin.parameters.values()][:13] == [
        *("Rate", "Quality", "Phase", "Backend", "Input Gain", "Output Gain", "Mix", "Bypass"),
        *("Model Size", "Normalize", "Normalize Response", "Input", "Oversampling"),
    ]


@pytest.mark.parametrize(
    ("rate", "block"), [(44100, 1), (48000, 64), (96000, 1000), (192000, 4096)]
)
def test_at_16_khz_it_lines_up_and_cuts_off(plugin, rate, block):
    # pedalboard takes off the latency that the plugin reports.
    plugin.rate = "16 kHz"
    tones = np.sin(2 * np.pi * np.outer([1000, 9000], np.arange(rate // 5)) / rate)
    sound = plugin(tones.astype(np.float32), rate, buffer_size=block)
    middle = slice(rate // 20, -rate // 20)
    assert plugin.reported_latency_samples > 0
    assert error_db(sound[0, middle], tones[0, middle]) < -100
    assert np.abs(sound[1, middle]).max() < 1e-6


def test_each_render_lines_up_when_the_latency_keeps_changing(plugin):
    impulse = np.zeros((2, 5000), np.float32)
    impulse[:, 2500] = 1
    for rate, choice in [(44100, 16), (48000, 16), (48000, 8), (96000, 8), (96000, 96)]:
        plugin.rate = f"{choice} kHz"
        assert plugin(impulse, rate)[0].argmax() == 2500


def assert_matches_the_command_line(plugin, folder, audio, rate, model, response):
    # The file lacks the pre-ring before its start, which the high-pass takes a while to forget.
    lead = rate // 2
    audio = np.pad(audio, ((0, 0), (lead, 0)))
    soundfile.write(folder / "in.wav", audio.T, rate, "FLOAT")
    command = [hosting.BIN / "sincline", "amp", folder / "in.wav", folder / "out.wav"]
    command += ["--model", model, "--ir", response, "--normalize-ir"]
    run(*command, "--backend", "cpu", "--format", "float32")
    expected = soundfile.read(folder / "out.wav", always_2d=True)[0].T[:, : audio.shape[1]]
    taps, taps_rate = soundfile.read(response, always_2d=True)
    plugin.raw_state = hosting.wrapped(state_of(model.read_bytes(), taps, taps_rate))
    sound = plugin(audio, rate, buffer_size=100)
    error = error_db(sound[:, lead:], without_dc(expected, rate)[:, lead:])
    print(f"{error:.0f} dB")
    assert error < -80


@pytest.mark.parametrize(("rate", "channels"), [(44100, 2), (48000, 1), (96000, 1)])
def test_a_model_and_a_cabinet_match_the_command_line(plugin, tmp_path, rate, channels):
    model, response = tmp_path / "amp.nam", tmp_path / "cab.wav"
    model.write_bytes(hosting.model_text())
    soundfile.write(response, hosting.cabinet(channels), 44100, "FLOAT")
    audio = noise(channels, rate // 2)
    assert_matches_the_command_line(plugin, tmp_path, audio, rate, model, response)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared models are absent")
def test_a_real_amp_and_cabinet_match_the_command_line(plugin, tmp_path):
    guitar, rate = soundfile.read(SHARED / "nam" / "input.wav", dtype="float32")
    files = SHARED / "nam" / "wavenet_a1_standard.nam", SHARED / "ir" / "cab_modern_uk_001.wav"
    assert_matches_the_command_line(plugin, tmp_path, np.stack([guitar, -guitar]), rate, *files)


@pytest.mark.parametrize(
    ("rate", "block", "doublings"),
    [(48000, 64, 0), (44100, 100, 0), (96000, 512, 0), (44100, 64, 2)],
)
def test_a_full_rig_nulls_against_the_command_line(plugin, tmp_path, rate, block, doublings):
    notes = np.pad(rig.notes(48000), (2000, 0))
    audio = np.stack([notes, -notes])
    plugin.raw_state = hosting.wrapped(rig.state(oversampling=doublings))
    expected = rig.by_the_command_line(tmp_path, audio, rate, 2**doublings)
    assert error_db(plugin(audio, rate, buffer_size=block), expected) < -90
    assert (plugin.reported_latency_samples == 0) == (rate == 48000)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared models are absent")
def test_oversampling_a_real_amp_takes_off_aliases_and_keeps_the_harmonics(plugin):
    model = (SHARED / "nam" / "wavenet_a1_standard.nam").read_bytes()
    note = np.float32(0.3 * np.sin(2 * np.pi * 2637 * np.arange(96000) / 48000))

    def powers(doublings):
        plugin.raw_state = hosting.wrapped(state_of(model, version=3, oversampling=doublings))
        power = np.abs(np.fft.rfft(plugin(np.stack([note, note]), 48000)[0, 24000:72000])) ** 2
        harmonics = power[2637::2637][:4].copy()
        power[::2637] = 0
        return 10 * np.log10(harmonics), 10 * np.log10(power[20:20000].sum())

    (plain, aliases), (oversampled, fewer) = powers(0), powers(3)
    assert np.abs(oversampled - plain).max() < 1
    assert fewer < aliases - 25


def test_state_passes_through_a_host_and_damage_changes_nothing(plugin):
    state = (hosting.ROOT / "tests" / "fixtures" / "plugin-v1.state").read_bytes()
    plugin.raw_state = hosting.wrapped(state)
    assert (plugin.rate, plugin.input_gain_db) == ("32 kHz", 4.5)
    sound = plugin(noise(2, 5000), 48000)
    assert error_db(sound, noise(2, 5000)) > -20
    other = load()
    other.raw_state = plugin.raw_state
    other.raw_state = hosting.wrapped(state_of(mix=0)[:-1])
    assert np.array_equal(other(noise(2, 5000), 48000), sound)


def test_projects_of_the_first_release_sound_as_they_did_there(plugin):
    heard = np.load(hosting.ROOT / "tests" / "fixtures" / "plugin-v1-sounds.npy")
    for sound, expected in zip(hosting.first_release_sounds(plugin), heard, strict=True):
        assert error_db(sound, expected) < -100


def test_a_refused_state_is_saved_back_as_it_came():
    state = bytearray(state_of(hosting.model_text()))
    state[500] ^= 1
    plugin = load(bytes(state))
    plugin.mix = 50
    plugin(noise(2, 100), 48000)
    assert hosting.saved(plugin).startswith(state)


@pytest.mark.parametrize(("version", "is_measured"), [(1, False), (2, False), (3, True)])
def test_a_model_with_no_stated_loudness_is_measured_in_new_projects_only(version, is_measured):
    def sound(**values):
        state = state_of(hosting.model_text(), version=version, **values)
        return load(state)(noise(2, 3000), 48000)

    assert np.array_equal(sound(normalize=1), sound(normalize=0)) != is_measured
    assert np.array_equal(sound(), sound(normalize=is_measured))


def test_a_new_instance_matches_levels_and_a_project_keeps_its_setting():
    plugin = load()
    assert plugin.normalize_response
    audio = noise(2, 1000)
    for state, gain in hosting.LEVELS:
        plugin.raw_state = hosting.wrapped(state)
        assert bool(plugin.normalize_response) == (gain == 1)
        assert error_db(plugin(audio, 48000), gain * audio) < -120
        plugin.raw_state = plugin.raw_state
        assert error_db(plugin(audio, 48000), gain * audio) < -120


def test_a_scan_looks_for_no_driver_and_needs_few_libraries():
    script = "import hosting; hosting.load()(hosting.noise(2, 5000), 48000)"
    trace = run(sys.executable, "-c", script, PYTHONPATH=Path(__file__).parent, LD_DEBUG="files")
    assert "Sincline.so" in trace.stderr
    assert not re.search("libcuda|libOpenCL|libnvidia|libsndfile", trace.stderr)
    for binary in hosting.PLUGINS.glob("Sincline.*/**/*.so"):
        needed = set(re.findall(r"NEEDED +(lib[a-z]+)", run("objdump", "-p", binary).stdout))
        assert needed - {"libc", "libm", "libgcc", "libstdc"} <= {
            *("libfontconfig", "libfreetype", "libpng", "libjpeg", "libz", "libhwy")
        }
