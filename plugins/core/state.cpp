#include "plugins/core/state.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>

namespace sincline::plugin {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "SINCLINE";

std::uint32_t checksum(std::string_view bytes) noexcept {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class T>
std::string_view bytes_of(const T& first, std::size_t count = 1) noexcept {
    return {reinterpret_cast<const char*>(&first), count * sizeof(T)};
}

FormatError damaged() {
    return FormatError{"it is damaged"};
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
    if (count > bytes.size()) throw damaged();
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
}

template <class T>
T number(std::string_view bytes) {
    if (bytes.size() != sizeof(T)) throw damaged();
    T value{};
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
}

template <class T>
T take(std::string_view& bytes) {
    return number<T>(take(bytes, sizeof(T)));
}

using Records = std::map<std::string, std::string_view>;

struct Contents {
    std::uint32_t version;
    Records records;
};

Contents read_contents(const std::string_view bytes) {
    if (!bytes.starts_with(magic)) throw FormatError{"it is damaged, or not Sincline's"};
    std::string_view rest = bytes.substr(magic.size());
    const auto version = take<std::uint32_t>(rest);
    if (version > state_version) throw FormatError{"it comes from a later release of Sincline"};
    std::string_view body = take(rest, take<std::uint64_t>(rest));
    const std::uint32_t crc = checksum(bytes.substr(0, bytes.size() - rest.size()));
    if (take<std::uint32_t>(rest) != crc) throw damaged();

    Records records;
    while (!body.empty()) {
        const std::string name{take(body, take<std::uint32_t>(body))};
        records[name] = take(body, take<std::uint64_t>(body));
    }
    return {version, records};
}

/// A full path only from version 1, which is how its folder comes to be remembered.
std::string read_path(Contents& contents, const std::string& slot) {
    if (contents.version == 1) return std::string{contents.records[slot + ".path"]};
    return std::filesystem::path{contents.records[slot + ".name"]}.filename().string();
}

std::shared_ptr<const ResponseFile> read_response(Contents& contents) {
    Records& records = contents.records;
    const std::string_view bytes = records["response.taps"];
    std::vector<float> taps(bytes.size() / sizeof(float));
    if (taps.empty()) throw damaged();
    std::memcpy(taps.data(), bytes.data(), taps.size() * sizeof(float));
    auto file = std::make_shared<ResponseFile>(
        read_path(contents, "response"), number<std::int64_t>(records["response.rate"]),
        number<std::int32_t>(records["response.channels"]), std::move(taps));
    if (contents.version == 1) file->gain_db = std::min(file->gain_db, 60.0);
    if (records.contains("response.gain_db")) {
        file->gain_db = number<double>(records["response.gain_db"]);
        if (!std::isfinite(file->gain_db) || file->gain_db < -60) throw damaged();
    }
    return file;
}

}  // namespace

std::string encode(const State& state) {
    std::string body;
    const auto add = [&](std::string_view name, std::string_view value) {
        body.append(bytes_of(static_cast<std::uint32_t>(name.size()))).append(name);
        body.append(bytes_of(std::uint64_t{value.size()})).append(value);
    };
    for (const ParameterSpec& spec : parameter_specs()) {
        add(spec.key, bytes_of(state.values[Parameters::index(spec.id)]));
    }
    add("editor.width", bytes_of(state.editor_width));
    if (const auto& model = state.files.model) {
        add("model.name", state.files.name(Slot::model));
        add("model.text", model->amp.text());
        if (!model->is_measured) add("model.stated_loudness", "");
    }
    if (const auto& response = state.files.response) {
        add("response.name", state.files.name(Slot::response));
        add("response.gain_db", bytes_of(response->gain_db));
        add("response.rate", bytes_of(response->rate));
        add("response.channels", bytes_of(std::int32_t{response->channels}));
        add("response.taps", bytes_of(response->taps.front(), response->taps.size()));
    }
    std::string head{magic};
    head.append(bytes_of(state_version)).append(bytes_of(std::uint64_t{body.size()}));
    body.insert(0, head);
    body.append(bytes_of(checksum(body)));
    return body;
}

State decode(std::string_view bytes) {
    Contents contents = read_contents(bytes);
    Records& records = contents.records;
    State state;
    // What those versions did by default.
    if (contents.version == 1) state.values[Parameters::index(Id::normalize_response)] = 0;
    if (contents.version < 3) {
        state.values[Parameters::index(Id::normalize)] = 0;
        state.values[Parameters::index(Id::input)] = static_cast<float>(Input::stereo);
    }
    for (const ParameterSpec& spec : parameter_specs()) {
        if (!records.contains(spec.key)) continue;
        state.values[Parameters::index(spec.id)] = spec.legal(number<float>(records[spec.key]));
    }
    if (records.contains("editor.width")) {
        state.editor_width = number<std::int32_t>(records["editor.width"]);
    }
    if (records.contains("model.text")) {
        auto model = std::make_shared<ModelFile>(read_path(contents, "model"),
                                                 AmpModel::parse(records["model.text"]));
        model->is_measured = contents.version >= 3 && !records.contains("model.stated_loudness");
        state.files.model = std::move(model);
    }
    if (records.contains("response.taps")) state.files.response = read_response(contents);
    return state;
}

}  // namespace sincline::plugin
