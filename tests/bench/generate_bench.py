"""The generator's steps a second: the shipped vocoder from mel frames, and the usual sizes.

python generate_bench.py [cpu|cuda]

The CPU's figures are for one core, by the process's own time. A GPU needs PyTorch, and has its
input and results on the device.
"""

import importlib
import sys
import time
from typing import Any, Literal

import numpy as np

import sincline

LAYERS, CLASSES = 20, 256
Precision = Literal["fp32", "fp16"]


def random_model(residual: int, skip: int) -> sincline.GeneratorModel:
    random = np.random.default_rng(1)

    def weights(*shape: int) -> Any:
        return random.normal(0, 0.1, shape)

    export = {
        "embedding_prev": weights(CLASSES, residual),
        "embedding_curr": weights(CLASSES, residual),
        "dilate_weights": weights(LAYERS, 2 * residual, residual, 2),
        "dilate_biases": weights(LAYERS, 2 * residual),
        "res_weights": weights(LAYERS - 1, residual, residual, 1),
        "res_biases": weights(LAYERS - 1, residual),
        "skip_weights": weights(LAYERS, skip, residual, 1),
        "skip_biases": weights(LAYERS, skip),
        "conv_out_weight": weights(CLASSES, skip, 1),
        "conv_end_weight": weights(CLASSES, CLASSES, 1),
        "max_dilation": 512,
        "use_embed_tanh": True,
    }
    return sincline.GeneratorModel(sincline.convert_nv_wavenet(export))


def report(model: sincline.GeneratorModel, precision: Precision, streams: int, gpu: bool) -> None:
    generator = sincline.Generator(
        model,
        precision=precision,
        kind="torch" if gpu else "numpy",
        device="cuda" if gpu else "cpu",
        threads=1,
    )
    ids = [generator.add() for _ in range(streams)]
    steps = 128 if streams > 100 else 4096 if gpu else 1024
    shape: tuple[int, ...] = (streams, steps, model.layers, 2 * model.residual_channels)
    if model.mel:
        shape = (streams, steps // model.mel.hop, model.mel.bands)
    if gpu:
        given = importlib.import_module("torch").randn(shape, device="cuda")
    else:
        given = np.random.default_rng(2).standard_normal(shape, np.float32)
    chunk = {"mel": given - 6} if model.mel else {"conditioning": given}

    clock, times = time.perf_counter if gpu else time.process_time, []
    for _ in range(8):
        start = clock()
        float(generator.run(ids, **chunk).audio[0, 0])  # It waits for a GPU.
        times.append(clock() - start)
    name = "shipped" if model.mel else f"R {model.residual_channels}, S {model.skip_channels}"
    print(f"{name}, {precision}, {streams} streams: {steps / np.median(times) / 1e3:.1f} kHz each")


def main() -> None:
    gpu = sys.argv[1:] == ["cuda"]
    precisions: list[Precision] = ["fp32", "fp16"]
    for model in (sincline.GeneratorModel(), random_model(64, 128), random_model(128, 256)):
        for precision in precisions:
            for streams in (1, 2048 if gpu else 4):
                report(model, precision, streams, gpu)


if __name__ == "__main__":
    main()
