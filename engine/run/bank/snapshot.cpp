#include "engine/run/bank/snapshot.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "engine/core/ratio.hpp"

namespace sincline::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "snapshots are little-endian");

constexpr std::string_view magic = "SINCSNAP";
constexpr std::uint32_t format_version = 2;

// Stored codes are places in these lists, so that the enumerators are free to move.
constexpr std::array qualities{Quality::fast, Quality::high, Quality::best};
constexpr std::array phases{Phase::linear, Phase::minimum};
constexpr std::array types{SampleType::int16, SampleType::mulaw, SampleType::alaw,
                           SampleType::float32};

std::uint32_t checksum(std::span<const std::byte> bytes) {
    return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void require(bool holds, const char* otherwise) {
    if (!holds) throw FormatError{std::string{"the snapshot is damaged: "} + otherwise};
}

struct Writer {
    void put(const void* data, std::size_t size) {
        std::copy_n(static_cast<const std::byte*>(data), size, std::back_inserter(bytes));
    }
    template <class T>
    void put(T value) {
        put(&value, sizeof value);
    }
    /// With its size in bytes before it.
    template <class List>
    void put_list(const List& list) {
        put<std::uint32_t>(std::span{list}.size_bytes());
        put(list.data(), std::span{list}.size_bytes());
    }
    template <class T, std::size_t Count>
    void put_code(const std::array<T, Count>& known, T value) {
        put<std::uint8_t>(std::ranges::find(known, value) - known.begin());
    }

    std::vector<std::byte> bytes;
};

struct Reader {
    std::span<const std::byte> take(std::uint64_t size) {
        require(size <= bytes.size(), "it is cut short");
        return std::exchange(bytes, bytes.subspan(size)).first(size);
    }
    template <class T>
    T get() {
        T value{};
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }
    template <class List>
    void get_list(List& list) {
        const auto stored = take(get<std::uint32_t>());
        require(stored.size() % sizeof list[0] == 0, "a list has the wrong length");
        list.resize(stored.size() / sizeof list[0]);
        std::ranges::copy(stored, std::as_writable_bytes(std::span{list}).begin());
    }
    template <class T, std::size_t Count>
    T get_code(const std::array<T, Count>& known) {
        const auto code = get<std::uint8_t>();
        require(code < Count, "it holds an unknown setting");
        return known[code];
    }

    std::span<const std::byte> bytes;
};

void read_version_2(Reader& in, Snapshot& saved) {
    saved.produced = in.get<std::int64_t>();
    saved.out_packet = in.get<std::uint32_t>();
    saved.format.channels = in.get<std::uint8_t>();
    saved.out_type = in.get_code(types);
    saved.steady = in.get_code(std::array{false, true});
    saved.gain = {in.get<float>(), in.get<float>(), in.get<std::uint32_t>()};
    in.get_list(saved.chain);
    in.get_list(saved.chain_state);
    in.get_list(saved.partial);
    in.get_list(saved.ends);
    require(saved.produced >= 0, "its position is impossible");
    require(saved.format.channels >= 1 && saved.format.channels <= max_packet_channels &&
                saved.partial.size() < saved.format.frame_bytes(),
            "its frames are impossible");
    require(std::isfinite(saved.gain.factor) && std::isfinite(saved.gain.slope),
            "its gain is impossible");
}

}  // namespace

std::vector<std::byte> Snapshot::encode() const {
    Writer out;
    out.put(magic.data(), magic.size());
    out.put(format_version);
    out.put<std::uint32_t>(spec.in_rate);
    out.put<std::uint32_t>(spec.out_rate);
    out.put_code(qualities, spec.quality);
    out.put_code(phases, spec.phase);
    out.put_code(types, format.type);
    out.put<std::uint8_t>(finished ? 1 : 0);
    out.put<std::int64_t>(position);
    out.put_list(history);
    out.put<std::int64_t>(produced);
    out.put<std::uint32_t>(out_packet);
    out.put(format.channels);
    out.put_code(types, out_type);
    out.put<std::uint8_t>(steady ? 1 : 0);
    out.put(gain.factor), out.put(gain.slope), out.put(gain.glide_frames);
    out.put_list(chain);
    out.put_list(chain_state);
    out.put_list(partial);
    out.put_list(ends);
    for (const Packet& packet : waiting) {
        out.put<std::int64_t>(packet.samples ? packet.frames : -packet.frames);
        if (packet.samples) out.put(packet.samples, packet.frames * format.frame_bytes());
    }
    out.put(checksum(out.bytes));
    return std::move(out.bytes);
}

Snapshot Snapshot::decode(std::span<const std::byte> bytes) {
    if (bytes.size() < magic.size() || std::memcmp(bytes.data(), magic.data(), magic.size()) != 0) {
        throw FormatError{"this is not a stream's snapshot: it does not begin with SINCSNAP"};
    }
    Reader in{bytes.first(bytes.size() - sizeof(std::uint32_t))};
    require(checksum(in.bytes) == Reader{bytes.subspan(in.bytes.size())}.get<std::uint32_t>(),
            "its checksum is wrong");
    in.take(magic.size());
    const auto version = in.get<std::uint32_t>();
    if (version < 1 || version > format_version) {
        throw FormatError{"the snapshot has version " + std::to_string(version) +
                          ", but this release reads versions 1 to " +
                          std::to_string(format_version)};
    }
    Snapshot saved;
    saved.spec = {in.get<std::uint32_t>(), in.get<std::uint32_t>(), in.get_code(qualities),
                  in.get_code(phases)};
    saved.format.type = in.get_code(types);
    saved.finished = in.get_code(std::array{false, true});
    saved.position = in.get<std::int64_t>();
    require(saved.position >= 0 && saved.position <= max_position, "its position is impossible");
    in.get_list(saved.history);
    if (version >= 2) read_version_2(in, saved);

    Frames waiting = 0;
    for (Frames room = max_position - saved.position; !in.bytes.empty();) {
        const auto count = in.get<std::int64_t>();
        require(count != 0 && count >= -room && count <= room, "a packet's length is impossible");
        Packet& packet = saved.waiting.emplace_back(nullptr, std::abs(count));
        room -= packet.frames;
        waiting += packet.frames;
        if (count < 0) continue;
        const auto samples = in.take(count * saved.format.frame_bytes());
        const auto copy = std::make_shared<std::byte[]>(samples.size());
        std::ranges::copy(samples, copy.get());
        packet = {copy.get(), count, copy};
    }
    if (version == 1 && saved.finished) saved.ends = {waiting};
    for (const Frames utterance : saved.ends) {
        require(utterance >= 0 && utterance <= waiting, "an utterance's length is impossible");
        waiting -= utterance;
    }
    require(!saved.finished || (!saved.ends.empty() && waiting == 0), "it is finished too early");
    return saved;
}

}  // namespace sincline::detail
