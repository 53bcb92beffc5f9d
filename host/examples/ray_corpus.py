"""Resamples a folder of audio files on a Ray cluster, and mirrors its tree as float WAV files.

    python ray_corpus.py IN OUT --rate 16000 [--mono] [--gpus N] [--address ADDRESS]

It needs ray[data] and soundfile. Every node must see IN and OUT under the same paths. A bad file
is listed and skipped, and a second run does only what is missing.
"""

import argparse
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import ray
import soundfile

import sincline

SUFFIXES = {".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".ogg", ".opus", ".wav"}


@dataclass
class Resample:
    """Each actor keeps one of these, and so keeps its GPU open between batches."""

    source: Path
    target: Path
    rate: int
    mono: bool
    device: str

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        names = [str(name) for name in batch["name"]]
        errors = dict.fromkeys(names, "")
        clips = {}
        for name in names:
            try:
                samples, rate = soundfile.read(self.source / name, dtype="float32", always_2d=True)
                # One bad rate would fail the whole batch. Asking for no output only checks it.
                sincline.resample(np.empty(0), rate, self.rate)
                clips[name] = samples, rate
            except (soundfile.SoundFileError, OSError, ValueError, MemoryError) as error:
                errors[name] = str(error) or type(error).__name__
        results = sincline.resample_batch(
            [samples for samples, _ in clips.values()],
            [rate for _, rate in clips.values()],
            self.rate,
            axis=0,
            mono=self.mono,
            device=self.device,
            threads=1,  # Ray has given this actor one core.
        )
        for name, result in zip(clips, results, strict=True):
            try:
                write_whole(result_path(self.target, name), result, self.rate)
            except (soundfile.SoundFileError, OSError) as error:
                errors[name] = str(error)
        return {"name": names, "error": [errors[name] for name in names]}


def result_path(target: Path, name: str) -> Path:
    """a.flac gives a.flac.wav, which leaves room for an a.wav beside it."""
    return target / (name if name.lower().endswith(".wav") else f"{name}.wav")


def write_whole(path: Path, samples: Any, rate: int) -> None:
    """A file that exists is complete, even if its node was lost or Ray ran its task twice."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        container = "WAV" if samples.nbytes < 2**32 - 1024 else "RF64"
        soundfile.write(partial, samples, rate, subtype="FLOAT", format=container)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remaining(source: Path, target: Path) -> list[str]:
    paths = (path for path in source.rglob("*") if path.suffix.lower() in SUFFIXES)
    names = (str(path.relative_to(source)) for path in paths if target not in path.parents)
    return sorted(name for name in names if not result_path(target, name).exists())


def resample_corpus(
    source: Path, target: Path, rate: int, mono: bool = False, gpus: int = 0, batch_size: int = 64
) -> dict[str, str]:
    """Returns the name of each file that it tried, with its error or an empty string."""
    source, target = source.resolve(), target.resolve()
    names = remaining(source, target)
    if not names:
        return {}
    batches = -(-len(names) // batch_size)
    actors = min(batches, gpus or int(ray.cluster_resources()["CPU"]))
    # Only names pass through Ray: each actor reads and writes its own audio.
    files = ray.data.from_items([{"name": name} for name in names], override_num_blocks=batches)
    done = files.map_batches(
        Resample,
        fn_constructor_args=(source, target, rate, mono, "cuda" if gpus else "cpu"),
        batch_size=batch_size,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors),
        num_cpus=1,
        num_gpus=1 if gpus else 0,
    )
    return {row["name"]: row["error"] for row in done.iter_rows()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("source", metavar="IN", type=Path)
    parser.add_argument("target", metavar="OUT", type=Path)
    parser.add_argument("--rate", type=int, required=True, help="in Hz")
    parser.add_argument("--mono", action="store_true", help="average the channels")
    parser.add_argument("--gpus", type=int, default=0, help="how many to use (default: none)")
    parser.add_argument("--batch-size", type=int, default=64, help="files in one call")
    parser.add_argument("--address", help="of a running cluster; 'local' starts a new one")
    args = parser.parse_args()
    if not args.source.is_dir():
        parser.error(f"{args.source} is not a folder")
    if args.source.resolve().is_relative_to(args.target.resolve()):
        parser.error("OUT must not be IN, nor hold it")
    if args.rate < 1 or args.batch_size < 1 or args.gpus < 0:
        parser.error("--rate and --batch-size must be positive, and --gpus not negative")

    with ray.init(args.address, include_dashboard=False):
        if args.gpus and "GPU" not in ray.cluster_resources():
            parser.error("--gpus was given, but the cluster has no GPU")
        outcome = resample_corpus(
            args.source, args.target, args.rate, args.mono, args.gpus, args.batch_size
        )
    failed = {name: error for name, error in outcome.items() if error}
    for name, error in sorted(failed.items()):
        print(f"{name}: {error}", file=sys.stderr)
    print(f"{len(outcome) - len(failed)} converted, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
