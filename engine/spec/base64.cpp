#include "engine/spec/base64.hpp"

#include <array>
#include <cstdint>

namespace sincline::detail::spec {
namespace {

constexpr std::string_view alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t no_digit = 255;

constexpr auto digit_values = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(no_digit);
    for (std::size_t i = 0; i < alphabet.size(); ++i) values[alphabet[i]] = i;
    return values;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '=');
    char* next = text.data();
    unsigned bits = 0, count = 0;
    for (const unsigned char byte : bytes) {
        bits = bits << 8U | byte;
        for (count += 8; count >= 6;) *next++ = alphabet[bits >> (count -= 6) & 63U];
    }
    if (count > 0) *next = alphabet[bits << (6 - count) & 63U];
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    if (text.size() % 4 != 0) return std::nullopt;
    text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
    std::string bytes(text.size() * 3 / 4, 0);
    char* next = bytes.data();
    unsigned bits = 0, count = 0;
    for (const unsigned char digit : text) {
        if (digit_values[digit] == no_digit) return std::nullopt;
        bits = bits << 6U | digit_values[digit];
        count += 6;
        if (count >= 8) *next++ = static_cast<char>(bits >> (count -= 8));
    }
    return bytes;
}

}  // namespace sincline::detail::spec
