#include "plugins/core/loaded_files.hpp"

#include "host/audio_file/audio_reader.hpp"
#include "host/io/console.hpp"
#include "host/os/paths.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

namespace sincline::plugin {
namespace {

namespace fs = std::filesystem;

void require_shape(std::int64_t rate, int channels, Frames frames) {
    if (channels != 1 && channels != 2 && channels != 4) {
        throw ConfigError{"it has " + host::counted(channels, "channel") +
                          ", and a response may have 1, 2 or 4"};
    }
    if (rate < 1 || rate > max_rate) throw ConfigError{"its sample rate is out of range"};
    if (frames > max_response_seconds * rate) {
        throw ConfigError{"a response may be " + std::to_string(max_response_seconds) +
                          " s long at most"};
    }
}

}  // namespace

void require_file(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw Error{error.message()};
    if (!fs::is_regular_file(status)) throw Error{"it is not a file"};
}

ModelFile::ModelFile(std::string from, AmpModel model, bool measured)
    : path{std::move(from)}, amp{std::move(model)}, is_measured{measured} {
    if (amp.inputs() != 1 || amp.outputs() != 1) {
        throw ConfigError{"it has " + host::counted(amp.inputs(), "input") + " and " +
                          host::counted(amp.outputs(), "output") +
                          ", and the plugin needs one of each"};
    }
    full_size_gain_db_ = find_normal_gain_db(amp);
}

double ModelFile::find_normal_gain_db(const AmpModel& sized) const {
    if (is_measured) return sized.normalized(AmpLoudness::measured).output_gain_db();
    constexpr double normal_db = -18;
    return normal_db - amp.info().file_loudness_db.value_or(normal_db);
}

double ModelFile::network_size(double size) const {
    const std::vector<double>& steps = amp.info().size_steps;
    const auto above = std::ranges::upper_bound(steps, size);
    if (above == steps.end()) return 1;
    const double below = above == steps.begin() ? 0 : above[-1];
    return std::clamp((below + *above) / 2, 0.0, 1.0);
}

double ModelFile::normal_gain_db(double size) const {
    return size == 1 ? full_size_gain_db_ : find_normal_gain_db(amp.at_size(size));
}

ResponseFile::ResponseFile(std::string from, std::int64_t file_rate, int file_channels,
                           std::vector<float> samples)
    : path{std::move(from)}, rate{file_rate}, channels{file_channels}, taps{std::move(samples)} {
    require_shape(rate, channels, std::ssize(taps) / std::max(channels, 1));
    const auto audio = ConstAudioView::interleaved(taps.data(), channels, frames());
    gain_db = Response::of_channels(audio, rate, 2).gain_db();
}

fx::Taps ResponseFile::taps_for(int inputs, int outputs) const {
    if (channels == 4 && inputs == 1) {
        // As if the one input were on both.
        std::vector<float> sums;
        sums.reserve(frames() * outputs);
        for (Frames f = 0; f < frames(); ++f) {
            for (int c = 0; c < outputs; ++c) sums.push_back(taps[4 * f + c] + taps[4 * f + 2 + c]);
        }
        return {ConstAudioView::interleaved(sums.data(), outputs, frames()), rate};
    }
    const int used = outputs == 1 ? 1 : channels;
    return {ConstAudioView::strided(taps.data(), used, frames(), 1, channels), rate};
}

std::string LoadedFiles::path(Slot slot) const {
    if (holds_model(slot)) return model(slot) ? model(slot)->path : "";
    return response(slot) ? response(slot)->path : "";
}

void LoadedFiles::take(Slot slot, const LoadedFiles& from) {
    if (holds_model(slot)) {
        model(slot) = from.model(slot);
    } else {
        response(slot) = from.response(slot);
    }
}

std::shared_ptr<const ModelFile> read_model(const std::string& path) {
    require_file(path);
    return std::make_shared<ModelFile>(host::os::absolute(path).string(), AmpModel::load(path));
}

std::shared_ptr<const ResponseFile> read_response(const std::string& path) {
    require_file(path);
    const auto reader = host::AudioReader::open(path);
    const host::AudioInfo& info = reader->info();
    require_shape(info.rate, info.channels,
                  reader->has_sure_length() ? info.frames.value_or(0) : 0);
    std::vector<float> taps;
    std::vector<double> piece(1 << 16);
    while (const Frames frames = reader->read_some(piece)) {
        require_shape(info.rate, info.channels, reader->position());
        taps.insert(taps.end(), piece.begin(), piece.begin() + frames * info.channels);
    }
    auto file = std::make_shared<ResponseFile>(host::os::absolute(path).string(), info.rate,
                                               info.channels, std::move(taps));
    if (!reader->warnings().empty()) file->warning = reader->warnings().front();
    return file;
}

}  // namespace sincline::plugin
