"""Serves calls over WebSocket: from µ-law packets to Whisper, and back as speech.

    python voice_server.py [--port 8765] [--device cuda|cpu] [--model openai/whisper-tiny]

A caller sends µ-law at 8 kHz as binary messages of any size, and the text "end" after an
utterance, or "stop" to interrupt the answer. It gets a packet of µ-law every 20 ms, and as text
{"words": "..."} for what it said and {"done": true} after the answer. It needs websockets,
transformers and the program espeak-ng.
"""

import argparse
import asyncio
import contextlib
import functools
import io
import json
import subprocess
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import websockets
from websockets.asyncio.server import ServerConnection, broadcast, serve

import sincline
from sincline import MelRecipe, fx

LINE_RATE, VOICE_RATE = 8_000, 22_050
PACKET_SECONDS = 0.02
RECIPE = MelRecipe.whisper(80)
MODEL_FRAMES = 3_000  # Whisper always takes 30 s.
MOST_WAITING_SECONDS = 60
MOST_UNANSWERED = 8


class Whisper:
    def __init__(self, name: str, device: str) -> None:
        import transformers

        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(name).to(device)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def __call__(self, frames: torch.Tensor) -> str:
        """From the frames of one utterance, as a bank gave them."""
        silence = sincline.mel_features(RECIPE, frames.new_zeros(RECIPE.hop))
        padded = torch.cat([frames, silence.expand(MODEL_FRAMES - len(frames), -1)])
        return self.decode(RECIPE.floored(padded).T)

    def decode(self, features: torch.Tensor) -> str:
        tokens = self.model.generate(features[None], language="en", task="transcribe")
        return str(self.tokenizer.decode(tokens[0], skip_special_tokens=True).strip())


def espeak(words: str) -> torch.Tensor:
    """Stands in for a model that speaks at 22.05 kHz."""
    said = subprocess.run(
        ["espeak-ng", "--stdout", "--stdin"], input=words.encode(), capture_output=True, check=True
    )
    with wave.open(io.BytesIO(said.stdout)) as file:
        return torch.from_numpy(np.frombuffer(file.readframes(-1), np.int16) / np.float32(32768))


@dataclass
class Call:
    connection: ServerConnection
    hearing: int  # its stream in each bank
    speaking: int
    frames: list[torch.Tensor] = field(default_factory=list)
    frame_count: int = 0
    # With whether each ends its utterance.
    parts: asyncio.Queue[tuple[torch.Tensor, bool]] = field(default_factory=asyncio.Queue)
    interruptions: int = 0

    def hear(self, frames: torch.Tensor, ended: bool) -> None:
        """An utterance that is too long for the model goes in parts."""
        self.frames.append(frames.clone())  # A view would keep every caller's row.
        self.frame_count += len(frames)
        if ended or self.frame_count > MODEL_FRAMES:
            *whole, last = torch.cat(self.frames).split(MODEL_FRAMES)
            for part in whole:
                self.parts.put_nowait((part, False))
            if ended:
                self.parts.put_nowait((last, True))
            self.frames, self.frame_count = ([], 0) if ended else ([last], len(last))


class VoiceServer:
    def __init__(
        self,
        transcribe: Callable[[torch.Tensor], str],
        speak: Callable[[str], torch.Tensor],
        device: str,
    ) -> None:
        self.transcribe, self.speak, self.device = transcribe, speak, device
        self.inward = sincline.StreamBank(
            RECIPE.sample_rate, chain=[fx.Mel(RECIPE)], kind="torch", device=device
        )
        self.outward = sincline.OutwardBank(VOICE_RATE, PACKET_SECONDS, steady=True, device=device)
        self.calls: list[Call] = []
        self.models = ThreadPoolExecutor(1)

    async def serve_call(self, connection: ServerConnection) -> None:
        call = Call(
            connection, self.inward.add(LINE_RATE, "mulaw"), self.outward.add(LINE_RATE, "mulaw")
        )
        self.calls.append(call)
        tasks = [asyncio.create_task(job(call)) for job in (self.listen, self.answer)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                with contextlib.suppress(websockets.ConnectionClosed):
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            self.calls.remove(call)
            self.inward.remove(call.hearing)
            self.outward.remove(call.speaking)

    async def listen(self, call: Call) -> None:
        async for message in call.connection:
            if isinstance(message, bytes):
                self.inward.push(call.hearing, message)
            elif message == "end":
                self.inward.flush(call.hearing)
            elif message == "stop":
                call.interruptions += 1
                self.outward.clear(call.speaking)
            else:
                await call.connection.close(1003, 'the only texts are "end" and "stop"')
            waiting = self.inward.waiting_frames(call.hearing) / LINE_RATE
            if waiting > MOST_WAITING_SECONDS or call.parts.qsize() > MOST_UNANSWERED:
                await call.connection.close(1008, "audio came faster than it can be answered")
                return

    async def answer(self, call: Call) -> None:
        in_turn = functools.partial(asyncio.get_running_loop().run_in_executor, self.models)
        while True:
            frames, ends = await call.parts.get()
            interruptions = call.interruptions
            words = await in_turn(self.transcribe, frames) if len(frames) else ""
            await call.connection.send(json.dumps({"words": words}))
            speech = await in_turn(self.speech_for, words) if words else b""
            if interruptions == call.interruptions:
                self.outward.push(call.speaking, speech)
                if ends:
                    self.outward.flush(call.speaking)

    def speech_for(self, words: str) -> torch.Tensor:
        speech = self.speak(words).to(self.device)
        if speech.is_cuda:
            torch.cuda.current_stream().synchronize()  # Here, so that the push need not wait.
        return speech

    def tick(self) -> None:
        """One step of each bank serves all calls."""
        heard, said = self.inward.step(), self.outward.step()
        rows = {id: row for row, id in enumerate(heard.ids.tolist())}
        ended, answered = set(heard.ended.tolist()), set(said.ended.tolist())
        for call in self.calls:
            row = rows[call.hearing]
            if heard.lengths[row] or call.hearing in ended:
                call.hear(heard.audio[row, : heard.lengths[row]], call.hearing in ended)
            broadcast(
                [call.connection], said.packets[call.speaking]
            )  # It waits for no slow caller.
            if call.speaking in answered:
                broadcast([call.connection], json.dumps({"done": True}))

    async def run(self, port: int, listening: Callable[[int], Any]) -> None:
        """Until it is cancelled. Port 0 is any that is free."""
        # Browsers name an origin, so no web page can call.
        async with serve(
            self.serve_call, "127.0.0.1", port, origins=[None], compression=None
        ) as server:
            listening(next(iter(server.sockets)).getsockname()[1])
            clock = asyncio.get_running_loop()
            due = clock.time()
            while True:
                self.tick()
                due += PACKET_SECONDS
                await asyncio.sleep(due - clock.time())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--port", type=int, default=8765)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--model", default="openai/whisper-tiny")
    args = parser.parse_args()
    server = VoiceServer(Whisper(args.model, args.device), espeak, args.device)
    asyncio.run(server.run(args.port, lambda port: print(f"ws://127.0.0.1:{port}", flush=True)))


if __name__ == "__main__":
    main()
