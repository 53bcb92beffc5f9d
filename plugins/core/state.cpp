#include "plugins/core/state.hpp"

#include "host/io/output_file.hpp"
#include "host/os/paths.hpp"
#include "plugins/core/folders.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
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

/// What begins the names of a slot's records.
std::string key_of(Slot slot) {
    return std::array{"pedal", "model", "response", "response_b", "room", "preset"}[index_of(slot)];
}

constexpr const char* other_prefix = "other.";
constexpr const char* preset_folder_key = "preset.folder_crc";

/// A full path only from version 1, which is how its folder comes to be remembered.
std::string read_path(Contents& contents, const std::string& key) {
    if (contents.version == 1) return std::string{contents.records[key + ".path"]};
    return std::filesystem::path{contents.records[key + ".name"]}.filename().string();
}

std::shared_ptr<const ModelFile> read_model(Contents& contents, const std::string& key) {
    Records& records = contents.records;
    if (!records.contains(key + ".text")) return nullptr;
    return std::make_shared<ModelFile>(
        read_path(contents, key), AmpModel::parse(records[key + ".text"]),
        contents.version >= 3 && !records.contains(key + ".stated_loudness"));
}

std::shared_ptr<const ResponseFile> read_response(Contents& contents, const std::string& key) {
    Records& records = contents.records;
    if (!records.contains(key + ".taps")) return nullptr;
    const std::string_view bytes = records[key + ".taps"];
    std::vector<float> taps(bytes.size() / sizeof(float));
    if (taps.empty()) throw damaged();
    std::memcpy(taps.data(), bytes.data(), taps.size() * sizeof(float));
    auto file = std::make_shared<ResponseFile>(
        read_path(contents, key), number<std::int64_t>(records[key + ".rate"]),
        number<std::int32_t>(records[key + ".channels"]), std::move(taps));
    if (contents.version == 1) file->gain_db = std::min(file->gain_db, 60.0);
    if (records.contains(key + ".gain_db")) {
        file->gain_db = number<double>(records[key + ".gain_db"]);
        if (!std::isfinite(file->gain_db) || file->gain_db < -60) throw damaged();
    }
    return file;
}

Sound read_sound(Contents& contents, const std::string& prefix, const LoadedFiles& shared) {
    Records& records = contents.records;
    Sound sound;
    // What those versions did by default.
    if (contents.version == 1) sound.values[Id::normalize_response] = 0;
    if (contents.version < 3) {
        sound.values[Id::normalize] = 0;
        sound.values[Id::input] = static_cast<float>(Input::stereo);
    }
    for (const ParameterSpec& spec : parameter_specs()) {
        if (const auto found = records.find(prefix + spec.key); found != records.end())
            sound.values[spec.id] = spec.legal(number<float>(found->second));
    }
    for (const Slot slot : file_slots) {
        const std::string key = prefix + key_of(slot);
        if (records.contains(key + ".same")) {
            sound.files.take(slot, shared);
        } else if (holds_model(slot)) {
            sound.files.model(slot) = read_model(contents, key);
        } else {
            sound.files.response(slot) = read_response(contents, key);
        }
    }
    sound.preset = read_path(contents, prefix + key_of(Slot::preset));
    if (const auto found = records.find(prefix + preset_folder_key); found != records.end()) {
        for (const std::string& folder : known_folders()) {
            if (checksum(folder) != number<std::uint32_t>(found->second)) continue;
            sound.preset = (std::filesystem::path{folder} / sound.name(Slot::preset)).string();
        }
    }
    return sound;
}

void add_record(std::string& body, std::string_view name, std::string_view value) {
    body.append(bytes_of(static_cast<std::uint32_t>(name.size()))).append(name);
    body.append(bytes_of(std::uint64_t{value.size()})).append(value);
}

void add_sound(std::string& body, const std::string& prefix, const Sound& sound,
               const LoadedFiles& shared) {
    for (const ParameterSpec& spec : parameter_specs())
        add_record(body, prefix + spec.key, bytes_of(sound.values[spec.id]));
    if (const std::filesystem::path preset = sound.preset; host::os::is_absolute(preset)) {
        add_record(body, prefix + preset_folder_key,
                   bytes_of(checksum(preset.parent_path().string())));
    }
    for (const Slot slot : all_slots) {
        if (sound.path(slot).empty() && (slot == Slot::preset || !sound.files.has(slot))) continue;
        const auto add = [&](const char* field, std::string_view value) {
            add_record(body, prefix + key_of(slot) + field, value);
        };
        add(".name", sound.name(slot));
        if (slot == Slot::preset) continue;
        LoadedFiles with_shared = sound.files;
        with_shared.take(slot, shared);
        if (with_shared == sound.files) {
            add(".same", "");
        } else if (holds_model(slot)) {
            const ModelFile& model = *sound.files.model(slot);
            add(".text", model.amp.text());
            if (!model.is_measured) add(".stated_loudness", "");
        } else {
            const ResponseFile& response = *sound.files.response(slot);
            add(".gain_db", bytes_of(response.gain_db));
            add(".rate", bytes_of(response.rate));
            add(".channels", bytes_of(std::int32_t{response.channels}));
            add(".taps", bytes_of(response.taps.front(), response.taps.size()));
        }
    }
}

}  // namespace

std::string encode(const State& state) {
    std::string body;
    add_sound(body, "", state, {});
    add_record(body, "editor.width", bytes_of(state.editor_width));
    if (state.other) {
        add_record(body, "side", state.is_side_b ? "B" : "A");
        add_sound(body, other_prefix, *state.other, state.files);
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
    State state{read_sound(contents, "", {})};
    if (records.contains("editor.width")) {
        state.editor_width = number<std::int32_t>(records["editor.width"]);
    }
    if (records.contains("side")) {
        state.is_side_b = records["side"] == "B";
        state.other = read_sound(contents, other_prefix, state.files);
    }
    return state;
}

Sound read_preset(const std::string& path) {
    require_file(path);
    std::ifstream file{path, std::ios::binary};
    if (!file) throw Error{"it cannot be read"};
    // Any other file is refused by its start, however large it is.
    std::string bytes(magic.size(), '\0');
    file.read(bytes.data(), std::ssize(bytes));
    if (bytes == magic) bytes.append(std::istreambuf_iterator<char>{file}, {});
    Contents contents = read_contents(bytes);
    Sound sound = read_sound(contents, "", {});
    sound.preset = host::os::absolute(path).string();
    return sound;
}

void write_preset(const std::string& path, const Sound& sound) {
    State state{{.files = sound.files}};
    state.values.take(Role::sound, sound.values);
    if (host::OutputFile::is_stream(path)) throw Error{"it is not a file"};
    host::OutputFile file{path};
    file.append(encode(state));
    file.commit();
}

}  // namespace sincline::plugin
