#include "host/cli/folder/digest.hpp"

#include "host/io/input_file.hpp"

#include <hwy/base.h>

#include <array>
#include <cstring>

namespace sincline::host {
namespace {

/// Both halves of a product with 2^64 over the golden ratio, so that every bit moves every other.
std::uint64_t mix(std::uint64_t value) noexcept {
    std::uint64_t high = 0;
    const std::uint64_t low = hwy::Mul128(value, 0x9E37'79B9'7F4A'7C15U, &high);
    return low ^ high;
}

std::string text_of(os::FileStatus::Time time) {
    return std::to_string(time.seconds) + ' ' + std::to_string(time.nanoseconds);
}

}  // namespace

Digest digest_of(std::string_view bytes, Digest seed) noexcept {
    // Lanes keep several multiplications in flight.
    using Words = std::array<std::uint64_t, 4>;
    Words lanes{1, 2, 3, 4};
    const auto take = [&](const char* data, std::size_t size) {
        Words words{};
        std::memcpy(words.data(), data, size);
        for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = mix(lanes[i] ^ words[i]) + 1;
    };
    Digest digest = mix(seed) + bytes.size();
    for (; bytes.size() >= sizeof lanes; bytes.remove_prefix(sizeof lanes)) {
        take(bytes.data(), sizeof lanes);
    }
    if (!bytes.empty()) take(bytes.data(), bytes.size());
    for (const std::uint64_t lane : lanes) digest = mix(mix(digest) ^ lane);
    return digest;
}

Digest digest_of_contents(const std::string& path) {
    InputFile file{path};
    std::array<char, 1 << 16> buffer;
    Digest digest = 0;
    while (const std::size_t count = file.read(buffer)) {
        digest = digest_of({buffer.data(), count}, digest);
    }
    return digest;
}

Digest output_stamp(const os::FileStatus& status) {
    return digest_of(std::to_string(status.size) + ' ' + text_of(status.modified));
}

Digest input_stamp(const os::FileStatus& status) {
    return digest_of(text_of(status.changed), output_stamp(status));
}

}  // namespace sincline::host
