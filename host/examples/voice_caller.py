"""Calls voice_server.py with a recording, over a line whose packets come unevenly.

python voice_caller.py question.wav answer.wav [--port 8765]
"""

import argparse
import asyncio
import json
import random
from dataclasses import dataclass, field

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

import sincline

LINE_RATE = 8_000
SILENCE = b"\xff"


@dataclass
class Answer:
    words: str = ""
    packets: list[bytes] = field(default_factory=list)  # from the start of the call


async def say(connection: ClientConnection, line: bytes, speed: float) -> None:
    """Each packet holds up to 75 ms, and goes up to 40 ms late."""
    clock = asyncio.get_running_loop()
    start, sent = clock.time(), 0
    while sent < len(line):
        packet = line[sent : sent + random.randint(1, 600)]
        sent += len(packet)
        due = start + (sent / LINE_RATE + random.uniform(0, 0.04)) / speed
        await asyncio.sleep(due - clock.time())
        await connection.send(packet)
    await connection.send("end")


async def call(port: int, line: bytes, speed: float = 1) -> Answer:
    """Says µ-law at 8 kHz, and hangs up once the answer is over."""
    answer = Answer()
    async with connect(f"ws://127.0.0.1:{port}", proxy=None) as connection:
        saying = asyncio.create_task(say(connection, line, speed))
        async for message in connection:
            if isinstance(message, bytes):
                answer.packets.append(message)
            elif (words := json.loads(message).get("words")) is not None:
                answer.words = f"{answer.words} {words}".strip()
            else:
                break
        await saying
    return answer


def main() -> None:
    import soundfile

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("question")
    parser.add_argument("answer")
    parser.add_argument("--port", type=int, default=8765)
    args = parser.parse_args()
    audio, rate = soundfile.read(args.question, always_2d=True)
    line = sincline.resample(audio, rate, LINE_RATE, axis=0, mono=True, dtype="mulaw")
    answer = asyncio.run(call(args.port, line.tobytes()))
    print(answer.words)
    heard = np.frombuffer(b"".join(answer.packets).strip(SILENCE), np.uint8)
    samples = sincline.resample(heard, scale=1, in_dtype="mulaw", dtype="int16")
    soundfile.write(args.answer, samples, LINE_RATE)


if __name__ == "__main__":
    main()
