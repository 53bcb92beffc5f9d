"""The installed plugin in Ardour, in both formats."""

import base64
import re
import shutil
from pathlib import Path

import hosting
import numpy as np
import pytest
import rig
from hosting import run

pytestmark = pytest.mark.skipif(not shutil.which("ardour7-lua"), reason="Ardour is not installed")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    run("cmake", "--install", hosting.PLUGINS.parent, "--component", "plugin", "--prefix", folder)
    return folder


def add_lv2_preset(home, label, state):
    name = re.sub(r"\W", "", label)
    folder = home / ".lv2" / f"{name}.lv2"
    folder.mkdir()
    text = hosting.juce_base64(state)
    (folder / "manifest.ttl").write_text(
        f"""<urn:sincline:{name}> a <http://lv2plug.in/ns/ext/presets#Preset> ;
        <http://lv2plug.in/ns/lv2core#appliesTo> <urn:sincline:plugin> ;
        <http://www.w3.org/2000/01/rdf-schema#label> "{label}" ;
        <http://lv2plug.in/ns/ext/state#state> [ <urn:sincline:plugin:StateString> "{text}" ] ."""
    )


def ardour(script, home, folder):
    settings = {"HOME": home, "XDG_CONFIG_HOME": folder, "XDG_CACHE_HOME": folder}
    (folder / "ardour7" / "scripts").mkdir(parents=True)
    scanner = "/usr/lib/ardour7/ardour-vst3-scanner"
    bundle = home / ".vst3" / "Sincline.vst3"
    run(scanner, "-f", bundle, LD_LIBRARY_PATH="/usr/lib/ardour7", **settings)
    script = Path(__file__).with_name(script)
    return run("ardour7-lua", script, SESSION=folder / "session", **settings).stdout


def test_it_reads_the_latency(home, tmp_path):
    state = hosting.state_of(rate=2)
    plugin = hosting.load(state)
    plugin(hosting.noise(2, 100), 48000)
    latency = plugin.reported_latency_samples
    add_lv2_preset(home, "16 kHz", state)
    said = ardour("ardour_latency.lua", home, tmp_path)
    assert latency > 0
    assert re.findall(r"latency\s+(\w+)\s+(\d+)\s+(\d+)", said) == [
        ("VST3", "0", str(latency)),
        ("LV2", "0", str(latency)),
    ], said


def test_a_full_rig_nulls_against_the_command_line(home, tmp_path):
    add_lv2_preset(home, "Rig", rig.state())
    (tmp_path / "chunk").write_bytes(base64.b64encode(hosting.load(rig.state()).preset_data))
    ardour("ardour_play.lua", home, tmp_path)
    notes = rig.notes(48000)
    expected = rig.by_the_command_line(tmp_path, np.stack([notes, -notes]), 48000)
    for name in ("VST3", "LV2"):
        played = np.fromfile(tmp_path / "session" / f"{name}.f32", np.float32).reshape(2, -1)
        assert hosting.error_db(played, expected) < -90, name
