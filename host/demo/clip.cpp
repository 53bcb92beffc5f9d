#include "host/demo/clip.hpp"

#include "host/audio_file/audio_reader.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace sincline::host {
namespace {

Frames frames_in(double seconds, std::int64_t rate) {
    return std::max<Frames>(std::llround(seconds * static_cast<double>(rate)), 1);
}

}  // namespace

Clip synthesise_clip(double seconds) {
    constexpr std::array<double, 4> notes_hz{220.0, 277.18, 329.63, 440.0};
    constexpr double note_seconds = 0.25;
    Clip clip{.title = "a synthesised arpeggio", .rate = 44'100, .channels = 2};
    const Frames frames = frames_in(seconds, clip.rate);
    for (Frames frame = 0; frame < frames; ++frame) {
        const double time = static_cast<double>(frame) / static_cast<double>(clip.rate);
        const auto note = static_cast<std::size_t>(time / note_seconds) % notes_hz.size();
        const double age = std::fmod(time, note_seconds);
        const double angle = 2 * std::numbers::pi * notes_hz[note] * age;
        const double sample = std::exp(-20 * age) * (std::sin(angle) + std::sin(3 * angle) / 3) / 2;
        const double pan = 0.2 * static_cast<double>(note + 1);
        clip.samples.push_back(static_cast<float>(sample * (1 - pan)));
        clip.samples.push_back(static_cast<float>(sample * pan));
    }
    return clip;
}

Clip load_clip(const std::string& path, double seconds) {
    const std::unique_ptr<AudioReader> reader = AudioReader::open(path);
    const AudioInfo& info = reader->info();
    Clip clip{.title = reader->name(), .rate = info.rate, .channels = info.channels};

    std::vector<double> buffer;
    const Frames wanted = frames_in(seconds, clip.rate);
    while (clip.frames() < wanted) {
        const Frames step = std::min<Frames>(wanted - clip.frames(), 1024);
        buffer.resize(static_cast<std::size_t>(step * clip.channels));
        const Frames count = reader->read_some(buffer);
        if (count == 0) break;
        clip.samples.insert(clip.samples.end(), buffer.begin(),
                            buffer.begin() + count * clip.channels);
    }
    if (clip.samples.empty()) throw FileError{reader->name(), "holds no audio"};
    for (const std::string& warning : reader->warnings()) warn(warning);
    return clip;
}

}  // namespace sincline::host
