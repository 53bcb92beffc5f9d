#include "host/audio_file/response_file.hpp"

#include "host/audio_file/open_audio.hpp"
#include "host/io/file_error.hpp"
#include "host/os/process.hpp"

#include <algorithm>
#include <new>

namespace sincline::host {
namespace {

/// The samples are held twice while a Response is made.
void require_room(const AudioInfo& info, Frames frames) {
    if (frames > max_response_seconds * info.rate) {
        throw ConfigError{"a response may be " + std::to_string(max_response_seconds) +
                          " s long at most"};
    }
    const std::int64_t needed = 2 * frames * info.channels * std::int64_t{sizeof(float)} >> 20;
    const std::int64_t held = os::physical_memory_bytes() >> 20;
    if (held <= 0 || needed <= held) return;
    throw ConfigError{"the response needs " + std::to_string(needed) +
                      " MB of memory, but this machine has " + std::to_string(held) + " MB"};
}

std::vector<float> read_taps(AudioReader& reader) {
    const AudioInfo& info = reader.info();
    std::vector<float> taps;
    if (const auto frames = info.frames; frames && reader.has_sure_length()) {
        require_room(info, *frames);
        taps.reserve(*frames * info.channels);
    }
    std::vector<double> piece(1 << 16);
    while (const Frames frames = reader.read_some(piece)) {
        require_room(info, reader.position());
        std::transform(piece.begin(), piece.begin() + frames * info.channels,
                       std::back_inserter(taps),
                       [](double tap) { return static_cast<float>(tap); });
    }
    return taps;
}

}  // namespace

ResponseFile read_response(const std::string& path, const std::optional<RawFormat>& raw) {
    const std::unique_ptr<AudioReader> reader = open_audio(path, raw);
    const AudioInfo& info = reader->info();
    try {
        const std::vector<float> taps = read_taps(*reader);
        const auto audio =
            ConstAudioView::interleaved(taps.data(), info.channels, reader->position());
        return {fx::Taps{audio, info.rate}, info, reader->warnings(), reader->damage()};
    } catch (const ConfigError& error) {
        throw FileError{reader->name(), error.what()};
    } catch (const std::bad_alloc&) {
        throw FileError{reader->name(), "out of memory"};
    }
}

}  // namespace sincline::host
