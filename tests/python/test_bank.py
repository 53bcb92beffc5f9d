"""Many live streams."""

import gc
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from signals import assert_close, noise, pcm

from sincline import ConfigError, FormatError, StreamBank, resample


class Listener:
    """Steps a bank, and keeps what each stream gave."""

    def __init__(self, framework, **options):
        self.framework = framework
        self.bank = StreamBank(16000, kind=framework.kind, device=framework.device, **options)
        self.pieces = defaultdict(list)

    def step(self):
        step = self.bank.step()
        audio = self.framework.get(step.audio)
        assert audio.shape == (len(step.ids), step.lengths.max(initial=0))
        for id, length, row in zip(step.ids, step.lengths, audio, strict=True):
            self.pieces[id].append(row[:length])
            assert row.dtype == np.uint8 or not row[length:].any()
        return step

    def finish(self, ids):
        self.bank.finish(ids)
        for _ in range(100):
            if not self.step().ids.size:
                break
        assert len(self.bank) == 0
        return [np.concatenate(self.pieces[id]) for id in ids]


def expected(x, rate):
    return resample(x, rate, 16000, dtype="float32")


def test_streams_at_mixed_rates_give_what_their_clips_would(framework):
    random, listener = np.random.default_rng(3), Listener(framework)
    rates = [8000, 44100, 48000, 12347, 16000]
    ids = [*listener.bank.add(rates[:3]), *(listener.bank.add(r, np.float32) for r in rates[3:])]
    clips = [*pcm(3, 3000), *noise(2, 3000)]
    cuts = [np.split(clip, np.sort(random.integers(0, 3000, 9))) for clip in clips]
    for turn, packets in enumerate(zip(*cuts, strict=True)):
        form = [framework.put, np.ndarray.tobytes, lambda x: bytearray(x.tobytes())][turn % 3]
        listener.bank.push(ids, [form(packet) for packet in packets])
        listener.step()
    for y, clip, rate in zip(listener.finish(ids), clips, rates, strict=True):
        assert_close(y, expected(clip, rate))


def test_every_way_to_bring_packets_gives_the_same(framework):
    listener, x = Listener(framework), pcm(3, 2000)
    bank, ids = listener.bank, listener.bank.add([48000] * 3)
    bank.push(ids, framework.put(x)[:, :300])
    arrived = {id: row[300:400].tobytes() for id, row in zip(ids, x, strict=True)}
    bank.push(arrived.keys(), arrived.values())
    bank.stage(ids, 400)[:] = x[:, 400:800]
    listener.step()
    bank.push(ids[::-1], np.asfortranarray(x[::-1, 800:1200]).astype(">i2"))
    bank.push(framework.put(ids), x[:, 1200:], lengths=[800, 0, 300])
    bank.push(int(ids[1]), memoryview(x[1, 1200:].tobytes()))
    bank.stage(ids[2], 500)[:] = x[2, 1500:]
    assert_close(np.stack(listener.finish(ids)), expected(x, 48000))


def test_ids_and_packets_are_read_as_what_they_are_in_any_layout():
    x, bank = pcm(2, 90), StreamBank(16000, dtype="int16")
    ids, pieces = bank.add([16000] * 2), iter(np.split(x, 9, axis=1))
    unaligned = np.frombuffer(b"0" + ids.tobytes(), np.int64, offset=1)
    for given in (ids.astype(">i8"), ids.astype(float), ids.repeat(2)[::2], unaligned):
        bank.push(given, next(pieces))
    bank.push(ids[::-1].copy(), next(pieces)[::-1])
    bank.push(ids, next(pieces).repeat(2, axis=1)[:, ::2])
    first, second = next(pieces)
    bank.push(ids, [first.tobytes(), second.repeat(2)[::2]])
    for id, packet in zip([ids[0], np.array(ids[1])], next(pieces), strict=True):
        bank.push(id, packet)
    for column in next(pieces).T:
        bank.push(ids, column[:, None])
    bank.push([], [])
    step = bank.step()
    np.testing.assert_array_equal(step.audio[np.argsort(step.ids)], x)


def test_a_lost_packet_keeps_its_place_and_a_pause_loses_nothing(side):
    listener, x = Listener(side), pcm(2, 4000)
    bank, (lossy, paused) = listener.bank, listener.bank.add([8000, 8000])
    for start in range(0, 4000, 80):
        if start == 800:
            bank.mark_lost(lossy, 80)
            x[0, 800:880] = 0
        else:
            bank.push(lossy, x[0, start : start + 80])
        # Nothing for 300 ms, and then all that was held up.
        if not 400 <= start < 2800:
            bank.push(paused, x[1, 400 if start == 2800 else start : start + 80])
        step = listener.step()
        if start == 2800:
            assert step.streams_behind == 1
    assert_close(np.stack(listener.finish([lossy, paused])), expected(x, 8000))


@pytest.mark.parametrize(("law", "loudest"), [("mulaw", 0x80), ("alaw", 0xAA)])
def test_g711_goes_in_and_comes_out(framework, law, loudest):
    codes = np.full(600, loudest, np.uint8)
    for dtype, value in [("int16", 32124 if law == "mulaw" else 32256), (law, loudest)]:
        listener = Listener(framework, dtype=dtype)
        id = listener.bank.add(8000, law)
        listener.bank.push(id, framework.put(codes))
        assert (listener.finish([id])[0][400:800] == value).all()


def test_a_step_stays_valid_after_later_steps_and_after_its_bank(framework):
    listener = Listener(framework)
    ids = listener.bank.add([16000] * 2, "float32")
    steps = []
    for level in (0.25, 0.5, 0.75):
        listener.bank.push(ids, np.full((2, 160), level))
        steps.append(listener.bank.step())
    del listener
    gc.collect()
    assert [framework.get(step.audio).mean() for step in steps] == [0.25, 0.5, 0.75]


def test_a_step_can_go_into_the_callers_larger_buffer(side):
    bank, x = Listener(side).bank, noise(2, 160)
    bank.push(bank.add([16000] * 2, "float32"), x)
    with pytest.raises(ConfigError, match=r"1276.*1280|1280.*1276"):
        bank.step(out=side.put(noise(319)))
    with pytest.raises(TypeError, match="of float32"):
        bank.step(out=side.put(pcm(1000)))
    out = side.put(np.full((10, 100), 7, np.float32))
    step = bank.step(out=out)
    np.testing.assert_array_equal(side.get(step.audio), x)
    np.testing.assert_array_equal(side.get(out).ravel(), [*x.ravel(), *[7] * 680])


def test_staging_memory_cannot_dangle(side):
    bank = Listener(side, step_seconds=1).bank
    ids = bank.add([16000] * 300, "float32")
    staged = bank.stage(ids, 16000)
    staged[:] = 0.5
    stale = staged[:]
    assert (side.get(bank.step().audio) == 0.5).all()
    with pytest.raises(ValueError, match="read-only"):
        staged[:] = 1

    bank.stage(ids, 16000)[:] = 0.25
    stale[:] = 1
    assert (side.get(bank.step().audio) == 0.25).all()
    del bank
    gc.collect()
    stale[:] = 2
    assert (staged == 2).all()


def test_65536_streams_advance_in_one_step(side):
    listener, x = Listener(side), pcm(7, 480)
    bank, which = listener.bank, np.arange(65536) % 7
    ids = bank.add(np.full(65536, 48000))
    bank.stage(ids, 480)[:] = x[which]
    bank.remove(ids[::100])
    step = bank.step()
    assert sorted(step.ids) == sorted(set(ids) - set(ids[::100]))
    audio = side.get(step.audio)
    assert (step.lengths == audio.shape[1]).all()
    assert_close(audio, expected(x, 48000)[which[np.searchsorted(ids, step.ids)], : audio.shape[1]])


CARRY_ON = """
import sys, sincline
bank = sincline.StreamBank(16000)
id = bank.restore(sys.stdin.buffer.read())
bank.finish(id)
while id in bank:
    step = bank.step()
    sys.stdout.buffer.write(step.audio[0, : step.lengths[0]].tobytes())
"""


def test_a_saved_stream_goes_on_in_another_process(side):
    listener, x = Listener(side), pcm(2000)
    id = listener.bank.add(44100)
    listener.bank.push(id, x[:1000])
    listener.step()
    listener.bank.push(id, x[1000:])
    command, snapshot = [sys.executable, "-c", CARRY_ON], listener.bank.save(id)
    rest = subprocess.run(command, input=snapshot, stdout=subprocess.PIPE, check=True).stdout
    y = np.concatenate([*listener.pieces[id], np.frombuffer(rest, np.float32)])
    assert_close(y, expected(x, 44100))


def test_a_damaged_snapshot_is_refused():
    bank = StreamBank(16000)
    snapshot = bank.save(bank.add(8000))
    flipped = bytearray(snapshot)
    flipped[len(flipped) // 2] ^= 1
    for damaged in (b"", snapshot[:-1], flipped):
        with pytest.raises(FormatError, match="snapshot"):
            bank.restore(damaged)
    assert len(bank) == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda bank, a, b: bank.add([8000, 0]), ConfigError, "rate"),
        (lambda bank, a, b: bank.add(8000.5), TypeError, "whole number"),
        (lambda bank, a, b: bank.add(8000, "float64"), ConfigError, "float64"),
        (lambda bank, a, b: bank.remove([a, 99]), ConfigError, "99"),
        (lambda bank, a, b: bank.finish([a, 99]), ConfigError, "99"),
        (lambda bank, a, b: bank.remove([[a]]), ConfigError, "one axis"),
        (lambda bank, a, b: bank.mark_lost([a, 99], 80), ConfigError, "99"),
        (lambda bank, a, b: bank.mark_lost([a, a], [80, -1]), ConfigError, "negative"),
        (lambda bank, a, b: bank.mark_lost([a, a], [80, 2**60]), ConfigError, "frames"),
        (lambda bank, a, b: bank.mark_lost([a, b], 80), ConfigError, "finish"),
        (lambda bank, a, b: bank.push([a, b], pcm(2, 80)), ConfigError, "finish"),
        (lambda bank, a, b: bank.push([a, b], [b"ab", b"ab"]), ConfigError, "finish"),
        (lambda bank, a, b: bank.push([a, 99], pcm(2, 80)), ConfigError, "99"),
        (lambda bank, a, b: bank.push([a, a], [pcm(4), b"abc"]), ConfigError, "bytes alone"),
        (lambda bank, a, b: bank.push([a, a], [b"ab", noise(9)]), TypeError, "int16, but.*float32"),
        (lambda bank, a, b: bank.push([a, a], b"ab"), TypeError, "a packet each"),
        (lambda bank, a, b: bank.add(8000, "ulaw"), TypeError, "'mulaw' or 'alaw'"),
        (lambda bank, a, b: bank.push([a], pcm(2, 80)), ConfigError, "2 packets, but 1 streams"),
        (lambda bank, a, b: bank.push(a, pcm(2, 80)), ConfigError, r"shape \(2, 80\)"),
        (lambda bank, a, b: bank.push([a], pcm(1, 80), [81]), ConfigError, "81.*80 frames"),
        (lambda bank, a, b: bank.stage([a, 99], 80), ConfigError, "99"),
        (lambda bank, a, b: bank.stage([a], -1), ConfigError, "negative"),
        (lambda bank, a, b: bank.stage([a], 2**60), ConfigError, "frames"),
        (lambda bank, a, b: bank.save(99), ConfigError, "99"),
        (lambda bank, a, b: bank.restore(5), TypeError, "bytes"),
    ],
)
def test_a_refused_call_changes_nothing(call, error, message):
    bank = StreamBank(16000)
    live, finished = bank.add([8000, 8000])
    bank.finish(finished)
    before = bank.save(live)
    with pytest.raises(error, match=message):
        call(bank, live, finished)
    assert (len(bank), bank.save(live)) == (2, before)


def test_calls_for_no_streams_do_nothing(framework):
    listener = Listener(framework)
    ids = listener.bank.add([])
    assert None not in listener.bank
    listener.bank.push(ids, [])
    listener.bank.push(ids, pcm(0, 80))
    listener.bank.mark_lost([], 80)
    assert listener.bank.stage(ids, 80).shape == (0, 80)
    assert listener.step().ids.size == 0


@pytest.mark.parametrize(("dtype", "loud"), [("int16", 9999), ("mulaw", 0)])
def test_a_staged_row_that_is_not_filled_is_silence(side, dtype, loud):
    listener = Listener(side)
    ids = listener.bank.add([16000] * 1000, dtype)
    for turn in range(6):
        rows = listener.bank.stage(ids, 320)
        rows[turn % 2 :: 2] = loud
        heard = side.get(listener.bank.step().audio).any(axis=1)
        assert heard.tolist() == [row % 2 == turn % 2 for row in range(1000)]


@pytest.mark.parametrize(("cap", "behind"), [({}, 0), ({"step_seconds": 0.06}, 1)])
def test_a_stream_keeps_up_with_long_packets_unless_steps_are_capped(cap, behind):
    bank = StreamBank(16000, **cap)
    id = bank.add(48000)
    for _ in range(5):
        bank.push(id, pcm(12_000))
        assert bank.step().streams_behind == behind


@pytest.mark.parametrize(("packet_ms", "step_ms"), [(128, 200), (150, 250), (90, 250)])
def test_a_stream_keeps_up_when_its_packets_do_not_divide_a_step(packet_ms, step_ms):
    bank = StreamBank(8000)
    id = bank.add(8000)
    packets = waiting = 0
    for step in range(1, 30):
        while (packets + 1) * packet_ms <= step * step_ms:
            bank.push(id, pcm(8 * packet_ms))
            packets, waiting = packets + 1, waiting + 8 * packet_ms
        waiting -= bank.step().lengths[0]
        assert waiting < 8 * packet_ms


@pytest.mark.parametrize("call", ["rows", "each", "lost"])
def test_a_push_that_one_backlog_refuses_changes_no_stream(call):
    bank = StreamBank(8000)
    first, full, last = bank.add([8000] * 3)
    bank.mark_lost(full, 2**25)
    ids, rows = [first, first, first, full, last], np.ones((5, 1500), np.int16)
    given = {"rows": rows, "each": list(rows), "lost": 1500}[call]
    with pytest.raises(ConfigError, match="frames waiting"):
        (bank.mark_lost if call == "lost" else bank.push)(ids, given)
    bank.push(first, pcm(160))
    step = bank.step()
    assert step.lengths[[0, 2]].tolist() == [160, 0]
    assert_close(step.audio[0, :160], pcm(160) / 32768)
