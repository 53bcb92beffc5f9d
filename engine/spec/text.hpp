// Pieces of messages and of the stored form, in any locale. All [control].
#pragma once

#include <sincline/error.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <string>
#include <string_view>

namespace sincline::detail::spec {

/// The shortest text that reads back as this float or double.
template <class Real>
[[nodiscard]] std::string number_text(Real value) {
    if (value == 0) return "0";
    std::array<char, 40> digits{};
    const bool plain = std::abs(value) > 1e-6 && std::abs(value) < 1e9;
    const auto format = plain ? std::chars_format::fixed : std::chars_format::general;
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, format).ptr};
}

template <class Items, class Text = std::identity>
[[nodiscard]] std::string joined(const Items& items, std::string_view between, Text text = {}) {
    std::string all;
    std::string_view before;
    for (const auto& item : items) {
        (all += before) += std::invoke(text, item);
        before = between;
    }
    return all;
}

/// Someone's own text as a message can show it: short, and on one line. It is cut between the
/// characters of UTF-8.
[[nodiscard]] inline std::string in_quotes(std::string_view text) {
    std::string shown = "'";
    for (const unsigned char c : text) {
        if (shown.size() > 200 + ((c & 0xC0U) == 0x80 ? 3 : 0)) return shown + "...'";
        shown += c < ' ' ? '?' : static_cast<char>(c);
    }
    return shown + "'";
}

/// Puts place() before the message of an error in `work`.
template <class Place, class Work>
decltype(auto) within(Place place, Work work) {
    try {
        return work();
    } catch (const ConfigError& error) {
        throw ConfigError{place() + ": " + error.what()};
    } catch (const FormatError& error) {
        throw FormatError{place() + ": " + error.what()};
    }
}

template <class Work>
decltype(auto) within_step(std::size_t index, std::string_view name, Work work) {
    return within([&] { return "step " + std::to_string(index) + " (" + std::string{name} + ")"; },
                  work);
}

template <class Work>
decltype(auto) within_item(const char* what, std::size_t index, Work work) {
    return within([&] { return what + (" " + std::to_string(index)); }, work);
}

}  // namespace sincline::detail::spec
