#include "plugins/core/state.hpp"

#include <bit>
#include <cstring>
#include <map>

namespace sincline::plugin {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "SINCLINE";

std::uint32_t crc32(std::string_view bytes) noexcept {
    static constexpr auto table = [] {
        std::array<std::uint32_t, 256> rows{};
        for (std::uint32_t i = 0; i < rows.size(); ++i) {
            rows[i] = i;
            for (int bit = 0; bit < 8; ++bit) rows[i] = rows[i] >> 1 ^ (rows[i] & 1) * 0xEDB88320;
        }
        return rows;
    }();
    std::uint32_t crc = ~0U;
    for (const char byte : bytes) crc = crc >> 8 ^ table[(crc ^ byte) & 0xFF];
    return ~crc;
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

Records read_records(const std::string_view bytes) {
    if (!bytes.starts_with(magic)) throw FormatError{"it is damaged, or not Sincline's"};
    std::string_view rest = bytes.substr(magic.size());
    take<std::uint32_t>(rest);
    if (is_from_a_later_release(bytes))
        throw FormatError{"it comes from a later release of Sincline"};
    std::string_view body = take(rest, take<std::uint64_t>(rest));
    const std::uint32_t crc = crc32(bytes.substr(0, bytes.size() - rest.size()));
    if (take<std::uint32_t>(rest) != crc) throw damaged();

    Records records;
    while (!body.empty()) {
        const std::string name{take(body, take<std::uint32_t>(body))};
        records[name] = take(body, take<std::uint64_t>(body));
    }
    return records;
}

std::shared_ptr<const ResponseFile> read_response(Records& records) {
    const std::string_view bytes = records["response.taps"];
    std::vector<float> taps(bytes.size() / sizeof(float));
    if (taps.empty()) throw damaged();
    std::memcpy(taps.data(), bytes.data(), taps.size() * sizeof(float));
    return std::make_shared<ResponseFile>(
        std::string{records["response.path"]}, number<std::int64_t>(records["response.rate"]),
        number<std::int32_t>(records["response.channels"]), std::move(taps));
}

}  // namespace

bool is_from_a_later_release(std::string_view bytes) {
    constexpr std::size_t size = sizeof state_version;
    return bytes.starts_with(magic) && bytes.size() >= magic.size() + size &&
           number<std::uint32_t>(bytes.substr(magic.size(), size)) > state_version;
}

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
    if (const auto& model = state.gear.model) {
        add("model.path", model->path);
        add("model.text", model->amp.text());
    }
    if (const auto& response = state.gear.response) {
        add("response.path", response->path);
        add("response.rate", bytes_of(response->rate));
        add("response.channels", bytes_of(std::int32_t{response->channels}));
        add("response.taps", bytes_of(response->taps.front(), response->taps.size()));
    }
    std::string head{magic};
    head.append(bytes_of(state_version)).append(bytes_of(std::uint64_t{body.size()}));
    body.insert(0, head);
    body.append(bytes_of(crc32(body)));
    return body;
}

State decode(std::string_view bytes) {
    Records records = read_records(bytes);
    State state;
    for (const ParameterSpec& spec : parameter_specs()) {
        if (!records.contains(spec.key)) continue;
        state.values[Parameters::index(spec.id)] = spec.legal(number<float>(records[spec.key]));
    }
    if (records.contains("editor.width")) {
        state.editor_width = number<std::int32_t>(records["editor.width"]);
    }
    if (records.contains("model.text")) {
        state.gear.model = std::make_shared<ModelFile>(std::string{records["model.path"]},
                                                       AmpModel::parse(records["model.text"]));
    }
    if (records.contains("response.taps")) state.gear.response = read_response(records);
    return state;
}

}  // namespace sincline::plugin
