#include "engine/processors/amp/field.hpp"

#include <sincline/error.hpp>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "engine/processors/amp/model.hpp"

namespace sincline::detail::amp {
namespace {

using Json = nlohmann::json;

/// The quote that closes the one at `at`, or a place past the text.
std::size_t string_end(std::string_view text, std::size_t at) {
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    return at;
}

/// A document takes many times the memory of its text, so this counts first. It also turns line
/// ends and tabs into spaces, since the parser's errors would quote each as eight bytes.
std::string screened(std::string_view source) {
    require_within(std::ssize(source), limits::file_bytes, "bytes in a file");
    std::string text{source};
    std::int64_t depth = 0, values = 0, structures = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\n' || c == '\r' || c == '\t') {
            text[i] = ' ';
        } else if (c == ',') {
            require_within(++values, limits::json_values, "JSON values");
        } else if (c == ']' || c == '}') {
            if (depth > 0) --depth;
        } else if (c == '[' || c == '{' || c == '"') {
            require_within(++structures, limits::json_structures, "strings, lists and objects");
            if (c != '"') {
                require_within(++depth, limits::json_depth, "levels of JSON nesting");
                continue;
            }
            i = string_end(text, i);
        }
    }
    return text;
}

/// Python writes these words, which JSON lacks. They become a number that no float holds, so they
/// are refused by name where one is needed, and are harmless in what is ignored.
std::string without_words(std::string text) {
    if (text.find("NaN") == text.npos && text.find("Infinity") == text.npos) return text;
    std::string mended;
    mended.reserve(text.size());
    for (std::string_view rest = text; !rest.empty();) {
        std::size_t length = rest.starts_with("NaN") ? 3 : rest.starts_with("Infinity") ? 8 : 0;
        if (length > 0) {
            mended += "1e99";
        } else {
            length = rest[0] == '"' ? string_end(rest, 0) + 1 : 1;
            mended += rest.substr(0, length);
        }
        rest.remove_prefix(std::min(length, rest.size()));
    }
    return mended;
}

bool fits_float(const Json& value) {
    return value.is_number() && std::abs(value.get<double>()) <= std::numeric_limits<float>::max();
}

}  // namespace

void require_within(std::int64_t count, std::int64_t limit, const char* what) {
    if (count <= limit) return;
    throw FormatError{"the model is past the limit of " + std::to_string(limit) + " " + what};
}

std::shared_ptr<const Json> parse_json(std::string_view text) {
    if (text.empty()) throw FormatError{"the model file is empty"};
    const std::string json = without_words(screened(text));
    try {
        return std::make_shared<const Json>(Json::parse(json));
    } catch (const Json::parse_error& error) {
        if (error.byte > json.size()) throw FormatError{"the model's JSON is cut short"};
        throw FormatError{"the model is not valid JSON at byte " + std::to_string(error.byte)};
    } catch (const Json::out_of_range&) {
        throw FormatError{"the model has a number that is not finite"};
    }
}

Field::operator bool() const noexcept {
    return value_ != nullptr && !value_->is_null();
}
bool Field::is_list() const noexcept {
    return *this && value_->is_array();
}
bool Field::is_text() const noexcept {
    return *this && value_->is_string();
}
bool Field::is_flag() const noexcept {
    return *this && value_->is_boolean();
}
bool Field::is_integer() const noexcept {
    return *this && value_->is_number_integer();
}
bool Field::is_finite() const {
    return *this && fits_float(*value_);
}
bool Field::is_object() const noexcept {
    return *this && value_->is_object();
}

Field Field::operator[](const char* key) const {
    expect(is_object(), "a JSON object");
    const auto found = value_->find(key);
    return Field{found == value_->end() ? nullptr : &*found,
                 path_.empty() ? key : path_ + "." + key};
}

std::vector<std::pair<std::string, Field>> Field::members() const {
    expect(is_object(), "a JSON object");
    std::vector<std::pair<std::string, Field>> members;
    for (auto member = value_->begin(); member != value_->end(); ++member) {
        members.emplace_back(member.key(), Field{&*member, path_});
    }
    return members;
}

std::vector<Field> Field::items() const {
    expect(is_list(), "a list");
    if (value_->empty()) refuse("is empty");
    if (value_->size() > limits::list_length) {
        refuse("is past the limit of " + std::to_string(limits::list_length) + " entries");
    }
    std::vector<Field> items;
    items.reserve(value_->size());
    for (const Json& item : *value_) {
        items.emplace_back(&item, path_ + "[" + std::to_string(items.size()) + "]");
    }
    return items;
}

std::vector<Field> Field::per_layer(std::size_t layers) const {
    if (!is_list()) return std::vector<Field>(layers, *this);
    if (value_->size() != layers) {
        refuse("has " + std::to_string(value_->size()) + " entries for " + std::to_string(layers) +
               " dilations");
    }
    return items();
}

int Field::count(int most) const {
    expect(*this && value_->is_number(), "a whole number");
    const auto value = value_->get<double>();
    expect(value == std::floor(value), "a whole number");
    expect(value >= 1, "positive");
    if (value > most) refuse("is " + shown() + ", past the limit of " + std::to_string(most));
    return static_cast<int>(value);
}

bool Field::flag() const {
    expect(is_flag(), "true or false");
    return value_->get<bool>();
}

const std::string& Field::text() const {
    expect(is_text(), "a string");
    return value_->get_ref<const std::string&>();
}

double Field::number() const {
    expect(*this && value_->is_number(), "a number");
    // Its value is not shown, as it may only stand in for a NaN.
    if (!fits_float(*value_)) refuse("must be finite as float32");
    return value_->get<double>();
}

std::vector<float> Field::numbers() const {
    expect(is_list(), "a list");
    std::vector<float> numbers;
    numbers.reserve(value_->size());
    for (const Json& item : *value_) {
        // Naming the place is slow, so it is left until there is something to refuse.
        const double number =
            fits_float(item)
                ? item.get<double>()
                : Field{&item, path_ + "[" + std::to_string(numbers.size()) + "]"}.number();
        numbers.push_back(static_cast<float>(number));
    }
    return numbers;
}

std::string Field::shown() const {
    if (!*this) return "null";
    if (is_list()) return "a list";
    if (is_object()) return "an object";
    if (!is_text()) return value_->dump();
    constexpr std::size_t longest = 40;
    return Json(text().substr(0, longest)).dump(-1, ' ', true, Json::error_handler_t::replace);
}

void Field::refuse(const std::string& why) const {
    throw FormatError{(path_.empty() ? "the model" : "the model's " + path_) + " " + why};
}

void Field::expect(bool holds, const char* kind) const {
    if (holds) return;
    refuse(value_ ? std::string{"must be "} + kind + ", not " + shown() : "is missing");
}

}  // namespace sincline::detail::amp
