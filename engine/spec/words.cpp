// Reads a chain from words such as "peak=1k,db=3", and writes their help.
#include <sincline/chain.hpp>

#include <algorithm>
#include <cmath>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <utility>

#include "engine/core/float_scope.hpp"
#include "engine/spec/step_types.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// Only words have it: how many of the steps that follow lie within this one.
constexpr Setting around_setting{"around", "",     Setting::Type::whole, 0, max_chain_steps, {},
                                 nullptr,  nullptr};

const StepType& oversample_type() {
    return type_named("oversample");
}

std::vector<std::string_view> split(std::string_view text, char at) {
    std::vector<std::string_view> pieces;
    for (auto end = text.find(at); end != nowhere; end = text.find(at)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

bool drop_suffix(std::string_view& text, std::string_view suffix) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    const auto rest = text.size() - std::min(text.size(), suffix.size());
    if (!std::ranges::equal(text.substr(rest), suffix, {}, lower, lower)) return false;
    text.remove_suffix(suffix.size());
    return true;
}

/// Not by std::from_chars(), which reads no fractions before macOS 26.
std::optional<double> read_double(const std::string& digits) {
    for (const char* word : {"inf", "infinity", "nan"}) {
        std::string_view sign = digits;
        if (drop_suffix(sign, word) && (sign.empty() || sign == "-"))
            return (*word == 'n' ? std::nan("") : HUGE_VAL) * (sign.empty() ? 1 : -1);
    }
    std::istringstream text{digits};
    text.imbue(std::locale::classic());
    double value = 0;
    if (digits.starts_with('+') || !(text >> std::noskipws >> value) || !text.eof()) return {};
    return value;
}

double parse_number(const std::string_view given, std::string_view what, std::string_view unit) {
    std::string_view text = given;
    drop_suffix(text, unit);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    // As an exponent, so that 44.1k is exact.
    const char* exponent = drop_suffix(text, "k") ? "e3" : "";
    if (const auto value = read_double(std::string{text} + exponent)) return *value;
    throw ConfigError{std::string{what} + " must be a number, not " + in_quotes(given)};
}

double parse_value(const Setting& setting, std::string_view text) {
    return setting.type == Setting::Type::choice ? setting.choice(text)
                                                 : parse_number(text, setting.name, setting.unit);
}

Matrix parse_matrix(std::string_view text) {
    Matrix matrix;
    for (const std::string_view row : split(text, '/')) {
        matrix.emplace_back();
        for (const std::string_view gain : split(row, ','))
            matrix.back().push_back(static_cast<float>(parse_number(gain, "a gain", "")));
    }
    return matrix;
}

/// What one word says.
class Word {
public:
    Word(const StepType& type, std::optional<std::string_view> values, FileCache& files)
        : around{type.name == oversample_type().name ? 1 : 0}, type_{type} {
        if (type.holds == Holds::branches)
            throw ConfigError{"branches cannot be given as words; they need a stored chain"};
        if (type.holds == Holds::nothing || type.holds == Holds::steps) {
            if (values) read_settings(*values);
        } else if (const std::string_view front = take_settings(values.value_or(""));
                   front.empty()) {
            throw ConfigError{type.holds == Holds::matrix ? "it needs a matrix, as in mix=0.5,0.5"
                                                          : "it needs the name of a file"};
        } else if (type.holds == Holds::matrix) {
            draft_.matrix = parse_matrix(front);
        } else {
            files.read(type.holds, std::string{front}, draft_);
        }
    }

    [[nodiscard]] fx::Step step(const ChainSpec& inner) && {
        draft_.chains = {inner};
        fx::Step made = type_.make(std::move(draft_));
        if (oversampling_.values.empty() || oversampling_.values.begin()->second == 1) return made;
        oversampling_.chains = {ChainSpec{std::vector{made}}};
        fx::Step outer = oversample_type().make(std::move(oversampling_));
        if (const auto* amp = std::get_if<fx::Amp>(&made)) {
            std::get<fx::Oversample>(outer).quality = amp->quality;
            std::get<fx::Oversample>(outer).phase = amp->phase;
        }
        return outer;
    }

    int around;

private:
    /// Whether it is a setting by name, which has then been taken.
    bool take_named(std::string_view piece) {
        const auto equals = piece.find('=');
        const std::string_view name = piece.substr(0, equals);
        const Setting* setting = find_setting(type_.used(), name);
        if (equals == nowhere) {
            const bool is_flag = setting && setting->get == nullptr;
            if (is_flag) draft_.give(*setting, 1);
            return is_flag;
        }
        const std::string_view text = piece.substr(equals + 1);
        if (setting != nullptr) {
            draft_.give(*setting, parse_value(*setting, text));
        } else if (name == oversample_type().name) {
            oversampling_.give(oversample_type().settings.front(), parse_number(text, name, "x"));
        } else if (name == around_setting.name && type_.holds == Holds::steps) {
            const double count = parse_value(around_setting, text);
            around_setting.check(count);
            around = static_cast<int>(count);
        } else {
            return false;
        }
        return true;
    }

    void read_settings(std::string_view values) {
        std::size_t place = 0;
        bool in_order = true;
        for (const std::string_view piece : split(values, ',')) {
            const auto equals = piece.find('=');
            if (equals != nowhere) {
                if (!take_named(piece)) (void)setting_named(type_.used(), piece.substr(0, equals));
                in_order = false;
            } else if (in_order && place < type_.used().size()) {
                const Setting& setting = type_.used()[place++];
                draft_.give(setting, parse_value(setting, piece));
            } else {
                throw ConfigError{
                    in_quotes(piece) +
                    (in_order ? " is one value too many" : " needs a name, as it follows one") +
                    "; its settings are " + joined(type_.used(), ", ", &Setting::name)};
            }
        }
    }

    /// Takes them from the end, so that the rest may have any commas. An empty one stops that.
    std::string_view take_settings(std::string_view values) {
        for (auto comma = values.rfind(','); comma != nowhere; comma = values.rfind(',')) {
            const std::string_view piece = values.substr(comma + 1);
            if (!piece.empty() && !take_named(piece)) break;
            values = values.substr(0, comma);
            if (piece.empty()) break;
        }
        return values;
    }

    const StepType& type_;
    Draft draft_, oversampling_;
};

/// Takes a word from the front, and the words of the steps that lie within it.
fx::Step take_step(std::span<const std::string>& words, std::size_t index, FileCache& files) {
    const std::string_view text = words.front();
    words = words.subspan(1);
    const auto end = text.find_first_of("=,");
    const StepType& type = type_named(text.substr(0, end));
    return within_step(index, type.name, [&] {
        Word word{type, end == nowhere ? std::nullopt : std::optional{text.substr(end + 1)}, files};
        std::vector<fx::Step> inner;
        while (std::ssize(inner) < word.around) {
            if (words.empty()) {
                throw ConfigError{"around is " + std::to_string(word.around) +
                                  ", but the number of steps after it is " +
                                  std::to_string(inner.size())};
            }
            inner.push_back(take_step(words, inner.size(), files));
        }
        return std::move(word).step(std::move(inner));
    });
}

std::string help_for(const Setting& setting) {
    const std::string most = setting.most_in_words.empty() ? setting.text(setting.most)
                                                           : std::string{setting.most_in_words};
    return std::string{setting.name} + " " +
           (setting.type == Setting::Type::choice ? joined(setting.choices, "|")
                                                  : setting.text(setting.least) + " to " + most);
}

/// The word, and its settings on as many lines as they need.
std::string help_for(const StepType& type) {
    constexpr std::size_t indent = 18, width = 80;
    const bool is_file = type.holds == Holds::taps || type.holds == Holds::model;
    std::string text =
        "  " + std::string{type.alias.empty() ? type.name : type.alias} + (is_file ? "=FILE" : "=");
    text.resize(indent - 1, ' ');
    if (type.holds == Holds::matrix) text += " a row for each output, as in 0.5,0.5 or 0,1/1,0";
    std::size_t line = 0;
    for (const Setting& setting : type.used()) {
        const std::string item = help_for(setting) + (&setting == &type.used().back() ? "" : ",");
        if (text.size() - line + 1 + item.size() > width) {
            line = (text += '\n').size();
            text.append(indent - 1, ' ');
        }
        text += " " + item;
    }
    return text + "\n";
}

}  // namespace
}  // namespace sincline::detail::spec

namespace sincline {

using namespace detail;

ChainSpec ChainSpec::parse(std::span<const std::string> words, const ChainFiles& files) {
    const FloatScope float_scope;
    if (words.size() > max_chain_steps) spec::refuse_steps();
    spec::FileCache cache{files};
    std::vector<fx::Step> steps;
    while (!words.empty()) steps.push_back(spec::take_step(words, steps.size(), cache));
    return steps;
}

std::string ChainSpec::words_help() {
    const FloatScope float_scope;
    std::string text = "Steps, with their settings in order:\n";
    for (const spec::StepType& type : spec::step_types()) {
        // A program that writes or plays audio has no use for features.
        if (type.holds != spec::Holds::branches && type.name != "mel") text += spec::help_for(type);
    }
    return text +
           "Settings follow in order or by name: peak=1k,2,3 or peak=1k,db=3,q=2. After a\n"
           "file they need names. A step may add oversample=N. In gate and oversample,\n"
           "around=N puts the next N steps within it. A cabinet is level-matched.";
}

}  // namespace sincline
