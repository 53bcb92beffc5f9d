#include "host/cli/folder/copy_check.hpp"

#include "host/audio_file/open_audio.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::host {
namespace {

bool is_start_of(const std::string& path, const Descriptor& file) {
    constexpr std::size_t step = 1 << 16;
    InputFile old{path};
    for (std::int64_t offset = 0;; offset += step) {
        const std::string theirs = old.peek(offset, step);
        if (theirs.empty()) return true;
        std::string ours(theirs.size(), '\0');
        if (file.read_at(offset, ours, path) < ours.size() || ours != theirs) return false;
    }
}

/// Whether `old` has no tag or marker that `made` lacks.
bool carries_no_more(const AudioInfo& old, const AudioInfo& made) {
    const auto is_in = [](const auto& all) {
        return [&all](const auto& entry) {
            const auto found = all.find(entry.first);
            return entry.first == "ENCODER" ||
                   (found != all.end() && found->second == entry.second);
        };
    };
    return std::ranges::all_of(old.tags, is_in(made.tags)) &&
           std::ranges::all_of(old.wav_chunks, is_in(made.wav_chunks)) && old.unread.empty() &&
           std::ranges::equal(
               old.pictures,
               std::span{made.pictures}.first(std::min(old.pictures.size(), made.pictures.size())),
               {}, &Picture::data, &Picture::data);
}

bool has_same_sound(AudioReader& old, AudioReader& made, double cut_db) {
    const AudioInfo& info = old.info();
    if (info.rate != made.info().rate || info.channels != made.info().channels ||
        info.format != made.info().format || info.format == SampleFormat::lossy ||
        !carries_no_more(info, made.info())) {
        return false;
    }
    // Dither and rounding move each by up to a step and a half. Decoders' builds differ a little
    // too.
    const int bits = traits(info.format).integer_bits;
    const double gain = std::pow(10.0, cut_db / 20);
    const double most_error = gain * ((bits == 0 ? 0 : std::ldexp(3.0, 1 - bits)) + 1e-5);
    bool is_same = true, is_clipped_copy = cut_db > 0;
    std::vector<double> theirs(1 << 15), ours(theirs.size());
    while (const Frames frames = old.read(theirs)) {
        const auto count = static_cast<std::size_t>(frames * info.channels);
        if (made.read(std::span{ours}.first(count)) < frames) return false;
        for (std::size_t i = 0; i < count; ++i) {
            is_same &= std::abs(theirs[i] - ours[i]) <= most_error;
            is_clipped_copy &=
                std::abs(theirs[i] - std::clamp(ours[i] * gain, -1.0, 1.0)) <= most_error;
        }
        if (!is_same && !is_clipped_copy) return false;
    }
    // A file that is whole but shorter has been trimmed by someone.
    return old.damage() || made.read_some(ours) == 0;
}

}  // namespace

bool is_copy_of(const std::string& path, const Descriptor& made, double cut_db) {
    if (is_start_of(path, made)) return true;
    try {
        InputFile old{path}, fresh{Descriptor::copy_of(made.get()), path};
        // More bytes may be a chunk that we do not read. FLAC's size varies with its dither.
        const std::int64_t size = fresh.size().value_or(0);
        if (old.size() > size + (fresh.peek(0, 4) == "fLaC" ? size / 20 : 0)) return false;
        return has_same_sound(*open_audio(std::move(old), path),
                              *open_audio(std::move(fresh), path), cut_db);
    } catch (const FileError&) {
        return false;
    }
}

}  // namespace sincline::host
