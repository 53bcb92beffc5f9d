#include "plugins/core/loaded_files.hpp"

#include "host/audio_file/audio_reader.hpp"
#include "host/io/console.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

namespace sincline::plugin {
namespace {

namespace fs = std::filesystem;

std::string lower_case(std::string text) {
    for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return text;
}

/// Pads each number with zeros, so that a plain comparison goes by its value.
std::pair<std::string, std::string> sort_key(const fs::path& path) {
    constexpr const char* digits = "0123456789";
    constexpr std::size_t width = 20;
    std::string key = lower_case(path.stem().string());
    for (auto at = key.find_first_of(digits); at != std::string::npos;) {
        const std::size_t length = std::min(key.find_first_not_of(digits, at), key.size()) - at;
        key.insert(at, width - std::min(width, length), '0');
        at = key.find_first_of(digits, at + std::max(width, length));
    }
    return {key, path.filename().string()};
}

/// Opening a pipe could hang the host.
void require_file(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) throw Error{error.message()};
    if (!fs::is_regular_file(status)) throw Error{"it is not a file"};
}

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

ModelFile::ModelFile(std::string from, AmpModel model)
    : path{std::move(from)}, amp{std::move(model)} {
    if (amp.inputs() == 1 && amp.outputs() == 1) return;
    throw ConfigError{"it has " + host::counted(amp.inputs(), "input") + " and " +
                      host::counted(amp.outputs(), "output") +
                      ", and the plugin needs one of each"};
}

ResponseFile::ResponseFile(std::string from, std::int64_t file_rate, int file_channels,
                           std::vector<float> samples)
    : path{std::move(from)}, rate{file_rate}, channels{file_channels}, taps{std::move(samples)} {
    require_shape(rate, channels, std::ssize(taps) / std::max(channels, 1));
    gain_db = wired(2, 2).gain_db();
}

Response ResponseFile::wired(int inputs, int outputs) const {
    if (channels == 4 && inputs == 1) {
        // As if the one input were on both.
        std::vector<float> sums;
        sums.reserve(frames() * outputs);
        for (Frames f = 0; f < frames(); ++f) {
            for (int c = 0; c < outputs; ++c) sums.push_back(taps[4 * f + c] + taps[4 * f + 2 + c]);
        }
        return Response::of_channels(ConstAudioView::interleaved(sums.data(), outputs, frames()),
                                     rate, 1);
    }
    const int used = outputs == 1 ? 1 : channels;
    return Response::of_channels(ConstAudioView::strided(taps.data(), used, frames(), 1, channels),
                                 rate, inputs);
}

std::string LoadedFiles::path(Slot slot) const {
    if (slot == Slot::model) return model ? model->path : "";
    return response ? response->path : "";
}

std::string LoadedFiles::name(Slot slot) const {
    return fs::path{path(slot)}.filename().string();
}

std::shared_ptr<const ModelFile> read_model(const std::string& path) {
    require_file(path);
    return std::make_shared<ModelFile>(fs::absolute(path).string(), AmpModel::load(path));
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
    auto file = std::make_shared<ResponseFile>(fs::absolute(path).string(), info.rate,
                                               info.channels, std::move(taps));
    if (!reader->warnings().empty()) file->warning = reader->warnings().front();
    return file;
}

std::vector<std::string> extensions_for(Slot slot) {
    if (slot == Slot::model) return {".nam"};
    return {".wav", ".wave", ".aif", ".aiff", ".aifc", ".flac", ".caf", ".w64", ".ogg", ".mp3"};
}

bool has_extension_for(Slot slot, const std::string& path) {
    const std::string extension = lower_case(fs::path{path}.extension().string());
    return std::ranges::count(extensions_for(slot), extension) > 0;
}

std::string neighbour(Slot slot, const std::string& path, bool forward) {
    const fs::path from{path};
    std::error_code error;
    std::vector<std::pair<std::string, std::string>> files;
    for (const auto& entry : fs::directory_iterator{from.parent_path(), error}) {
        const std::string name = entry.path().filename().string();
        // Archives made on a Mac leave a hidden twin beside each file.
        if (name.starts_with('.') || name == from.filename()) continue;
        if (has_extension_for(slot, name) && entry.is_regular_file(error)) {
            files.push_back(sort_key(entry.path()));
        }
    }
    if (files.empty()) {
        throw Error{fs::is_directory(from.parent_path(), error) ? "its folder holds no other"
                                                                : "its folder is not there"};
    }
    std::ranges::sort(files);
    const std::size_t next = std::ranges::lower_bound(files, sort_key(from)) - files.begin();
    const std::size_t wanted = (forward ? next : next + files.size() - 1) % files.size();
    return (from.parent_path() / files[wanted].second).string();
}

}  // namespace sincline::plugin
