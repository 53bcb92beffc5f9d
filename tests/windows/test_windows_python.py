"""The wheel, and the VST3 in pedalboard, in Python for Windows."""

import hosting
import numpy as np
import rig

import sincline


def test_the_wheel_resamples_as_on_this_system(python):
    audio = hosting.noise(2, 30_000)
    np.save("in.npy", audio)
    python(
        "-c",
        """if True:
        import numpy as np, sincline
        audio = np.load("in.npy")
        stream = sincline.Stream(44100, 16000, channels=2)
        pieces = [stream.push(piece) for piece in np.split(audio, 30, 1)] + [stream.flush()]
        np.save("out.npy", [sincline.resample(audio, 44100, 16000), np.concatenate(pieces, 1)])
        try:
            sincline.resample(audio, 0, 16000)
        except sincline.ConfigError:
            pass
        else:
            raise SystemExit("a rate of 0 was taken")""",
    )
    for made in np.load("out.npy"):
        assert hosting.error_db(made, sincline.resample(audio, 44100, 16000)) < -120


def test_pedalboard_renders_a_project_that_was_saved_on_this_system(python, unpacked, monkeypatch):
    plugin = hosting.load(rig.state())
    audio = np.stack([rig.notes(40_000)] * 2)
    np.savez("project.npz", audio=audio, state=np.frombuffer(plugin.raw_state, np.uint8))
    monkeypatch.setenv("PLUGIN", f"Z:{unpacked}/plugins/Sincline.vst3/Contents/x86_64-win")
    python(
        "-c",
        """if True:
        import os, numpy as np, pedalboard
        plugin = pedalboard.load_plugin(os.path.join(os.environ["PLUGIN"], "Sincline.vst3"))
        project = np.load("project.npz")
        plugin.raw_state = project["state"].tobytes()
        np.save("out.npy", [plugin(project["audio"], rate) for rate in (44100, 48000)])""",
    )
    for made, rate in zip(np.load("out.npy"), (44100, 48000), strict=True):
        assert hosting.error_db(made, plugin(audio, rate)) < -100


def test_the_wheel_sees_a_variable_that_python_set(python):
    python(
        "-c",
        """if True:
        import numpy, os, sincline
        os.environ["SINCLINE_OPENCL"] = "nonsense"
        try:
            sincline.resample(numpy.zeros(9, "f"), 1, 2, device="opencl")
        except sincline.Error as error:
            assert "nonsense" in str(error), error
        else:
            raise SystemExit("it was not seen")""",
    )
