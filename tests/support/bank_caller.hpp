// A stream's input, for the tests of banks.
#pragma once

#include <sincline/stream_bank.hpp>

#include "engine/core/codec.hpp"
#include "tests/support/audio.hpp"

namespace sincline::test {

/// One caller's audio, as it is sent and as it should be heard.
struct Caller {
    Caller(BankStream given, Frames frames, unsigned seed) : stream{given}, heard{1, frames} {
        const Audio<double> spoken = noise<double>(stream.channels, frames, seed);
        detail::with_codec(stream.type, [&]<class Codec>(Codec) {
            for (std::size_t i = 0; i < spoken.samples.size(); ++i) {
                const auto stored = Codec::encode(spoken.samples[i]);
                heard.samples[i / stream.channels] +=
                    Codec::template decode<double>(stored) / stream.channels;
                const auto bytes = std::as_bytes(std::span{&stored, 1});
                sent.insert(sent.end(), bytes.begin(), bytes.end());
            }
        });
    }

    /// Up to so many more frames.
    void push(StreamBank& bank, Frames frames, bool lost = false) {
        frames = std::min(frames, heard.frames() - position);
        if (lost) {
            bank.mark_lost(id, frames);
            std::fill_n(heard.samples.begin() + position, frames, 0);
        } else {
            bank.push(id, sent.data() + position * sample_bytes(stream.type) * stream.channels,
                      frames);
        }
        position += frames;
    }

    [[nodiscard]] bool is_done() const { return position == heard.frames(); }

    /// The same, and it finishes the stream after the last.
    void send(StreamBank& bank, Frames frames, bool lost = false) {
        push(bank, frames, lost);
        if (is_done()) bank.finish(id);
    }

    BankStream stream;
    Audio<double> heard;
    std::vector<std::byte> sent;
    StreamId id = 0;
    Frames position = 0;
};

}  // namespace sincline::test
