"""Plays a folder of audio files through a chain on a Ray cluster, and mirrors its tree as WAV.

    python ray_corpus.py IN OUT [STEP...] [--chain FILE] [--rate HZ] [--mono] [--gpus N]

The steps are those of `sincline chain`, such as highpass=80 loudness=-23. It needs ray and
soundfile. Every node must see IN and OUT under the same paths. Each GPU of the cluster gets a
worker, and the other workers use a core each. A bad file is listed and skipped, and a second run
does only what is missing, so give another chain another OUT.
"""

import argparse
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import soundfile

import sincline
from sincline import Chain, fx

SUFFIXES = {".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".ogg", ".opus", ".wav"}


@dataclass
class Job:
    source: Path
    target: Path
    chain: Chain
    mono: bool
    gpu_failure: str = ""

    def convert(self, names: list[str]) -> dict[str, str]:
        """Returns each name with its error, or with an empty string."""
        errors = dict.fromkeys(names, "")
        clips, rates, out_rates = [], [], {}
        for name in names:
            try:
                samples, rate = soundfile.read(self.source / name, dtype="float32", always_2d=True)
                samples = samples.mean(1, keepdims=True) if self.mono else samples
                # This checks the file too, as a bad one would fail the whole batch.
                out_rates[name] = self.chain.output_format(rate, samples.shape[1]).rate
                clips.append(samples)
                rates.append(rate)
            except (soundfile.SoundFileError, OSError, ValueError, MemoryError) as error:
                errors[name] = str(error) or type(error).__name__
        for (name, rate), result in zip(out_rates.items(), self.play(clips, rates), strict=True):
            try:
                write_whole(result_path(self.target, name), result, rate)
            except (soundfile.SoundFileError, OSError) as error:
                errors[name] = str(error)
        return errors

    def play(self, clips: list[Any], rates: list[int]) -> list[Any]:
        """Ray has given this worker one core, and perhaps a GPU."""
        if ray.get_gpu_ids():
            try:
                return self.chain(clips, rates, axis=0, device="cuda", threads=1)
            except sincline.BackendError as error:
                self.gpu_failure = str(error)  # What a worker prints may be lost at the end.
        return self.chain(clips, rates, axis=0, threads=1)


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


def convert_corpus(job: Job, most_gpus: int | None = None, batch_size: int = 64) -> dict[str, str]:
    """Returns the name of each file that it tried, with its error or an empty string."""
    names = remaining(job.source, job.target)
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0))
    gpus = gpus if most_gpus is None else min(gpus, most_gpus)
    # The GPUs of each worker that is free. Those that have one come last, and are taken first.
    free = [int(worker < gpus) for worker in reversed(range(max(int(resources["CPU"]), 1)))]
    # A worker's process lasts, and so keeps its GPU open between batches.
    convert = ray.remote(max_calls=0)(lambda job, names: (job.convert(names), job.gpu_failure))
    shared = ray.put(job)
    running: dict[Any, int] = {}
    outcome: dict[str, str] = {}
    first, said = 0, {""}
    while running or first < len(names):
        if free and first < len(names):
            # Only names pass through Ray: each worker reads and writes its own audio.
            batch, own_gpus = names[first : first + batch_size], free.pop()
            running[convert.options(num_gpus=own_gpus).remote(shared, batch)] = own_gpus
            first += batch_size
        else:
            (done,), _ = ray.wait(list(running))
            errors, gpu_failure = ray.get(done)
            outcome |= errors
            if gpu_failure not in said:
                said.add(gpu_failure)
                print(f"using the CPU: {gpu_failure}", file=sys.stderr)
            free.append(running.pop(done))
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("source", metavar="IN", type=Path)
    parser.add_argument("target", metavar="OUT", type=Path)
    parser.add_argument("steps", metavar="STEP", nargs="*", help="these follow those of --chain")
    parser.add_argument("--chain", metavar="FILE", type=Path, help="a stored chain")
    parser.add_argument("--rate", type=int, help="in Hz, to convert to at the end")
    parser.add_argument("--mono", action="store_true", help="average the channels first")
    parser.add_argument("--gpus", type=int, help="the most to use (default: all)")
    parser.add_argument("--batch-size", type=int, default=64, help="files in one call")
    parser.add_argument("--address", help="of a running cluster; 'local' starts a new one")
    args = parser.parse_intermixed_args()
    source, target = args.source.resolve(), args.target.resolve()
    if not source.is_dir():
        parser.error(f"{args.source} is not a folder")
    if source.is_relative_to(target):
        parser.error("OUT must not be IN, nor hold it")
    if args.batch_size < 1 or (args.gpus or 0) < 0:
        parser.error("--batch-size must be positive, and --gpus not negative")
    if not (args.steps or args.chain or args.mono) and args.rate is None:
        parser.error("give steps, --chain, --rate or --mono")
    try:
        stored = Chain.load(args.chain) if args.chain else Chain()
        to_rate = Chain() if args.rate is None else fx.Resample(args.rate)
        chain = Chain([stored, Chain.parse(args.steps), to_rate])
    except (sincline.Error, OSError) as mistake:
        parser.error(str(mistake))

    with ray.init(args.address, include_dashboard=False):
        if args.gpus and "GPU" not in ray.cluster_resources():
            parser.error("--gpus was given, but the cluster has no GPU")
        outcome = convert_corpus(Job(source, target, chain, args.mono), args.gpus, args.batch_size)
    failed = {name: error for name, error in outcome.items() if error}
    for name, error in sorted(failed.items()):
        print(f"{name}: {error}", file=sys.stderr)
    print(f"{len(outcome) - len(failed)} converted, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
