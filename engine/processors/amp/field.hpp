// Checked reading of a model's JSON. Every failure is a FormatError that says where it lies.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sincline::detail::amp {

/// Refuses a model that has more of `what` than its limit.
void require_within(std::int64_t count, std::int64_t limit, const char* what);

/// Checks the limits before it builds anything.
[[nodiscard]] std::shared_ptr<const nlohmann::json> parse_json(std::string_view text);

/// A place in a document, which must outlive it. Null is the same as missing.
class Field {
public:
    explicit Field(const nlohmann::json* value, std::string path = {})
        : value_{value}, path_{std::move(path)} {}

    explicit operator bool() const noexcept;
    [[nodiscard]] bool is_list() const noexcept;
    [[nodiscard]] bool is_text() const noexcept;
    [[nodiscard]] bool is_flag() const noexcept;
    [[nodiscard]] bool is_integer() const noexcept;
    [[nodiscard]] bool is_finite() const;
    [[nodiscard]] bool is_object() const noexcept;

    [[nodiscard]] Field operator[](const char* key) const;
    [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const;

    /// Of a list that is not empty.
    [[nodiscard]] std::vector<Field> items() const;
    /// A list's items, of which there must be one for each layer, or else itself as often.
    [[nodiscard]] std::vector<Field> per_layer(std::size_t layers) const;

    /// From 1 to `most`.
    [[nodiscard]] int count(int most) const;
    [[nodiscard]] int count_or(int fallback, int most) const {
        return *this ? count(most) : fallback;
    }
    [[nodiscard]] bool flag() const;
    [[nodiscard]] bool flag_or(bool fallback) const { return *this ? flag() : fallback; }
    [[nodiscard]] const std::string& text() const;

    /// Numbers are finite as float32.
    [[nodiscard]] double number() const;
    [[nodiscard]] float number_or(float fallback) const {
        return *this ? static_cast<float>(number()) : fallback;
    }
    [[nodiscard]] std::vector<float> numbers() const;

    /// The value as a message can show it: short, and in ASCII.
    [[nodiscard]] std::string shown() const;
    [[noreturn]] void refuse(const std::string& why) const;

private:
    void expect(bool holds, const char* kind) const;

    const nlohmann::json* value_;
    std::string path_;
};

}  // namespace sincline::detail::amp
