"""How well the shipped vocoder says recordings again: mel distance, timing and transcripts.

    python voice_eval.py /usr/share/asterisk/sounds/en_US_f_Allison OTHER_VOICE.wav...

From the folder it takes sentences that were kept out of training. Besides Sincline's package it
needs torch, transformers, soundfile and G722, and it downloads openai/whisper-tiny.
"""

import argparse
import importlib
import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

import sincline

Audio = NDArray[np.float32]
RATE = 16000


def recordings(folder: Path, others: list[Path], count: int) -> dict[str, Audio]:
    trainer = runpy.run_path(str(Path(__file__).parents[2] / "models" / "train_vocoder.py"))
    unseen = [path for path in sorted(folder.glob("*.g722")) if trainer["held_out"](path)]
    sentences = [path for path in unseen if 2.5 < path.stat().st_size / 8000 < 8][:count]
    found = {path.stem: trainer["read_speech"](path).numpy() for path in sentences}
    for path in others:
        audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
        found[path.stem] = sincline.resample(audio.mean(1), rate, RATE)
    return found


def distance_db(one: Audio, other: Audio) -> float:
    """The mean gap between two mel spectrograms, each floored 60 dB under the first one's peak."""
    floor, frames = one.max() - np.log(1000), min(len(one), len(other))
    gaps = np.maximum(one[:frames], floor) - np.maximum(other[:frames], floor)
    return float(np.abs(gaps).mean() * 20 / np.log(10))


def lag(one: Audio, other: Audio) -> int:
    """The shift of `other`, in frames, at which it fits best."""
    return min(range(-5, 6), key=lambda shift: distance_db(one, np.roll(other, -shift, 0)))


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9']+", text.lower())


def word_errors(wanted: list[str], got: list[str]) -> int:
    row = list(range(len(got) + 1))
    for i, word in enumerate(wanted, 1):
        above, row = row, [i]
        for j, heard in enumerate(got):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (word != heard)))
    return row[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--sentences", type=int, default=8)
    options = parser.parse_args()
    transformers: Any = importlib.import_module("transformers")
    whisper = transformers.pipeline("automatic-speech-recognition", "openai/whisper-tiny")
    english = {"language": "en", "num_beams": 1}

    generator = sincline.Generator()
    speech = recordings(options.folder, options.others, options.sentences)
    mels = [sincline.mel_features(generator.model.mel, audio) for audio in speech.values()]
    for index, (name, audio) in enumerate(speech.items()):
        made = generator.run(generator.add(key=1), mels[index]).audio[: len(audio)]
        mel = sincline.mel_features(generator.model.mel, made)
        said, heard = (whisper(x, generate_kwargs=english)["text"] for x in (audio, made))
        print(
            f"{name}: {len(audio) / RATE:.1f} s, {distance_db(mels[index], mel):.1f} dB from its "
            f"input, {distance_db(mels[index - 1], mel):.1f} dB from another, lag "
            f"{lag(mels[index], mel)} frames, {word_errors(words(said), words(heard))} of "
            f"{len(words(said))} words differ\n  in: {said}\n  out:{heard}",
            flush=True,
        )


if __name__ == "__main__":
    main()
