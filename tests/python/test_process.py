"""Being a good guest: imports, threads, forks and memory."""

import gc
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from frameworks import load
from signals import assert_close, noise, pcm

import sincline
from sincline import resample


def run_python(program, **environment):
    result = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        env=os.environ | environment,
    )
    assert result.returncode == 0, result.stderr
    return result


def test_the_cpu_needs_no_framework_and_no_driver_and_prints_nothing():
    result = run_python("""
import sys, numpy, sincline
sincline.resample(numpy.zeros(99), 3, 2)
stream, bank = sincline.Stream(3, 2), sincline.StreamBank(16000)
stream.push(numpy.zeros(99))
staged, step = bank.stage(bank.add(8000), 0), bank.step()
assert not {"torch", "cupy", "jax"} & set(sys.modules)
assert "libcuda.so" not in open("/proc/self/maps").read()
""")
    assert result.stdout + result.stderr == ""


def bank_step(x):
    bank = sincline.StreamBank(16000, step_seconds=10, threads=1)
    bank.push(bank.add([48000] * len(x), "float32"), x)
    return bank.step


@pytest.mark.parametrize(
    "prepare",
    [
        lambda x: lambda: resample(x, 3, 2, threads=1),
        lambda x: lambda: sincline.resample_batch(x, 3, 2, threads=1),
        lambda x: lambda stream=sincline.Stream(3, 2): stream.push(x),  # noqa: B008
        bank_step,
    ],
    ids=["resample", "resample_batch", "Stream", "StreamBank"],
)
def test_other_threads_run_meanwhile(prepare):
    """With no forced switches, another thread moves only while the GIL is given up."""
    x, ticks, done = noise(8, 480_000), [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(1e-4)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    thread.start()
    try:
        moved = 0
        for _ in range(20):
            work = prepare(x)
            before = len(ticks)
            work()
            moved = len(ticks) - before
            if moved > 5:
                break
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
    assert moved > 5


def test_threads_may_call_at_once(framework):
    clips = [framework.put(noise(2, 5000, seed=seed)) for seed in range(32)]

    def convert(index):
        return framework.get(resample(clips[index], 16000, 12000 + 50 * (index % 8)))

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(convert, range(32)))
    for index, result in enumerate(results):
        np.testing.assert_array_equal(result, convert(index))


def test_threads_may_share_a_stream_and_a_bank():
    stream, bank, block = sincline.Stream(3, 2), sincline.StreamBank(16000), pcm(300)
    id = bank.add(16000)

    def work(_):
        bank.push(id, block[:30])
        return len(stream.push(block)), int(bank.step().lengths.sum())

    with ThreadPoolExecutor(8) as pool:
        streamed, banked = np.sum(list(pool.map(work, range(400))), axis=0)
    assert (streamed + len(stream.flush()), banked) == (400 * 200, 400 * 30)


def test_forked_data_loader_workers_work_after_the_parent_has(tensors):
    """In a process of its own, as this one has JAX's threads, which a fork may deadlock."""
    run_python(f"""
import torch, sincline
clips = torch.rand(8, 2, 50_000) - 0.5
expected = sincline.resample(clips, 44100, 16000)
sincline.resample(clips, 44100, 16000, device="{tensors.device}")

class Clips(torch.utils.data.Dataset):
    def __len__(self):
        return len(clips)
    def __getitem__(self, index):
        stream, bank = sincline.Stream(3, 2), sincline.StreamBank(16000)
        assert stream.push(clips[index]).numel() and bank.add(8000) in bank.step().ids
        return sincline.resample_batch([clips[index]] * 2, 44100, 16000)[1]

loader = torch.utils.data.DataLoader(
    Clips(), batch_size=2, num_workers=2, multiprocessing_context="fork", timeout=60
)
assert torch.equal(torch.cat(list(loader)), expected)
""")


def test_the_default_obeys_omp_num_threads_and_a_number_that_is_given_wins():
    """Where there are helpers, the process uses more time than the calling thread does."""
    run_python(
        """
import time, numpy, sincline
def helped(**given):
    process, own = time.process_time(), time.thread_time()
    sincline.resample(numpy.broadcast_to(numpy.float32(0), 2**25), 1000, 1, **given)
    return time.process_time() - process > 1.1 * (time.thread_time() - own)
assert (helped(), helped(threads=4)) == (False, True)
""",
        OMP_NUM_THREADS="1",
    )


def test_data_loader_workers_take_one_thread_and_can_be_sent_streams(torch, tmp_path):
    (tmp_path / "clips.py").write_text("""
import sincline
class Clips:
    stream = None
    def __len__(self):
        return 1
    def __getitem__(self, index):
        return len(self.stream.push([0.5] * 99)), sincline._core.default_threads()
""")
    run_python(f"""
import sys; sys.path.append({str(tmp_path)!r})
import torch, sincline, clips
before, data = sincline._core.default_threads(), clips.Clips()
data.stream = sincline.Convolver([1.0], 8000)
for context in ("fork", "spawn"):
    loader = torch.utils.data.DataLoader(
        data, batch_size=None, num_workers=1, multiprocessing_context=context
    )
    assert list(loader) == [[99, 1]]
data.stream.push([0.5])
assert sincline._core.default_threads() == before
""")


def test_the_process_ends_cleanly_while_daemon_threads_are_inside_calls():
    result = run_python("""
import sys, threading, time, numpy, sincline
x, started = numpy.zeros(9999, "f4"), threading.Semaphore(0)
stream, bank = sincline.Stream(3, 2), sincline.StreamBank(16000)
def repeat(call):
    call()
    started.release()
    while True:
        call()
calls = [lambda: sincline.resample(x, 3, 2), lambda: sincline.convolve(x, x)]
for call in [*calls, lambda: stream.push(x), bank.step]:
    threading.Thread(target=repeat, args=[call], daemon=True).start()
    started.acquire()
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)  # so that each call ends during the shutdown
sys.modules["slow"] = Slow()
""")
    assert result.stderr == ""


FORK = """
import os, signal, threading, time, numpy, sincline
def in_child(call):
    if (child := os.fork()) == 0:
        signal.alarm(20)
        call()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
def begin(call, seconds=0.004):
    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    while time.clock_gettime(time.pthread_getcpuclockid(thread.ident)) < seconds:
        time.sleep(0.0002)
"""


def test_a_child_that_was_forked_during_another_threads_first_call_works():
    run_python(f"""{FORK}
def call():
    sincline.resample(numpy.zeros(99), 3, 2, quality="best", phase="minimum")
begin(lambda: (call(), time.sleep(99)), 0.0005)
in_child(call)
""")


def test_a_child_is_refused_only_the_stream_that_was_in_use():
    run_python(f"""{FORK}
busy, idle = sincline.Stream(1000, 1), sincline.Stream(3, 2)
begin(lambda: busy.push(numpy.broadcast_to(numpy.float32(0), 2**33)))
def call():
    assert len(idle.push(numpy.zeros(999)))
    try:
        busy.push(numpy.zeros(9))
    except sincline.Error as error:
        assert "forked" in str(error)
    else:
        os._exit(1)
in_child(call)
""")


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_a_rate_for_each_clip_takes_no_table_for_each():
    """A stream's table for one of these rates is about 3 MB."""
    rates, x = range(16001, 16129), noise(100)
    chain = sincline.Chain(sincline.fx.Resample(rates))
    resample(x, 16000, rates[0])
    before = resident_bytes()
    results = chain([x] * len(rates), 16000)
    assert resident_bytes() - before < 50e6
    assert_close(results[-1], resample(x, 16000, rates[-1]), -120)


def device_bytes(framework):
    if framework.device == "cpu":
        return 0
    torch = load("torch-cuda").module
    torch.cuda.synchronize()
    free, total = torch.cuda.mem_get_info()
    return total - free


def test_ten_thousand_cycles_leave_memory_flat(framework):
    """A leak of one result a cycle would be 20 MB or more, or 10,000 Python objects."""
    host = noise(2, 1000)
    x = framework.put(host)
    # Only NumPy makes a bank for every cycle: on a GPU that pins memory, which takes milliseconds.
    kept = sincline.StreamBank(16000, kind=framework.kind, device=framework.device)

    def cycles(count):
        for index in range(count):
            y = resample(x, 3, 2)
            sincline.resample_batch([x, y], scale=0.5)
            bank = kept
            if framework.kind == "numpy" or index % 100 == 0:
                bank = sincline.StreamBank(16000, kind=framework.kind, device=framework.device)
                sincline.Stream(3, 2).push(x)
            ids = bank.add([48000, 48000], "float32")
            bank.stage(ids, 1000)[:] = host
            bank.step()
            bank.remove(ids)
        assert_close(framework.get(y), resample(host, 3, 2))
        gc.collect()
        return np.array([resident_bytes(), device_bytes(framework), sys.getallocatedblocks()])

    before = cycles(500)
    growth = cycles(10_000) - before
    # On a GPU the pinned pool grows a little, by how far the host happens to run ahead.
    limits = [(4 if framework.device == "cpu" else 16) << 20, 4 << 20, 2000]
    assert (growth < limits).all(), "host bytes, device bytes, Python objects"
