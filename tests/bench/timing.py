"""Times contenders in turns, so that a noisy moment meets all of them alike."""

import math
import time
from collections.abc import Callable, Sequence

Work = Callable[[], object]
# Runs its work, and gives the seconds for one call.
Timer = Callable[[], float]


def timer(work: Work, clock: Callable[[], float] = time.thread_time, turn: float = 0.002) -> Timer:
    """By default in this thread's CPU time. It makes enough calls to last `turn` seconds."""

    def seconds(calls: int) -> float:
        begin = clock()
        for _ in range(calls):
            work()
        return (clock() - begin) / calls

    calls = math.ceil(turn / max(seconds(1), 1e-7))
    while calls < 10**5 and (each := seconds(calls)) * calls < turn / 2:
        calls = math.ceil(turn / max(each, 1e-7))
    return lambda: seconds(calls)


def least_seconds(timers: Sequence[Timer], budget: float = 0.15) -> list[float]:
    """Each one's best of 3 to 15 rounds, as many as fit the budget."""
    end = time.perf_counter() + budget
    rounds: list[list[float]] = []
    while len(rounds) < 3 or (len(rounds) < 15 and time.perf_counter() < end):
        rounds.append([each() for each in timers])
    return [min(times) for times in zip(*rounds, strict=True)]
