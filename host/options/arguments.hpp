// What every program's command line is built with, on CLI11. That is slow to compile, so each
// program includes this in one file, which fills plain structs.
#pragma once

#include "host/options/option_values.hpp"

#include <sincline/error.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace sincline::host {

/// Has `declare` add the options, and parses the arguments. After --help, --version or a misuse it
/// has said all, and returns the exit status.
[[nodiscard]] std::optional<int> parse_arguments(int argc, char** argv, const std::string& program,
                                                 const std::string& description,
                                                 const std::function<void(CLI::App&)>& declare);

/// Takes an option's text, and throws ConfigError if it is bad.
using TakeValue = std::function<void(const std::string&)>;

/// `shape` stands for the value in the help. A `repeatable` option has `take` called for each use.
CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& shape,
                       const std::string& help, TakeValue take, bool repeatable = false);

void add_clip(CLI::App& command, bool& clip);
void add_overwrite(CLI::App& command, bool& overwrite, const std::string& more = "");

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Value>
std::string names_of(const Choices<Value>& choices) {
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
    return names;
}

template <class Value>
Value choose(const Choices<Value>& choices, const std::string& text) {
    const auto found = std::ranges::find(choices, text, &std::pair<std::string, Value>::first);
    if (found == choices.end())
        throw ConfigError{"'" + text + "' is not one of " + names_of(choices)};
    return found->second;
}

template <class Value, class Target>
void add_choice(CLI::App& command, const std::string& flag, Target& target,
                const Choices<Value>& choices, const std::string& help) {
    add_value(command, flag, names_of(choices), help,
              [&target, choices](const std::string& text) { target = choose(choices, text); });
}

template <class Count>
void add_count(CLI::App& command, const std::string& flag, const std::string& shape, Count& target,
               Count most, const std::string& unit, const std::string& help) {
    add_value(command, flag, shape, help, [&target, most, unit](const std::string& text) {
        target = static_cast<Count>(parse_count(text, most, unit));
    });
}

}  // namespace sincline::host
