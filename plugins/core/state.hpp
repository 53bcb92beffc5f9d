// What a project stores of the plugin. It holds the model and the response themselves.
//
//     "SINCLINE"  u32 version  u64 size of the records  records  u32 CRC-32 of all before it
//
// A record is a u32 size and a name, and then a u64 size and a value. Numbers are little-endian.
// A reader skips records that it does not know, so the version rises only if one changes meaning.
//
// From version 3, Normalize measures a model, unless there is a record model.stated_loudness.
// From version 2, there are model.name, response.name and response.gain_db. Version 1 had full
// paths instead, in model.path and response.path, and took at most 60 dB off a response.
#pragma once

#include "plugins/core/loaded_files.hpp"
#include "plugins/core/parameters.hpp"

#include <string>
#include <string_view>

namespace sincline::plugin {

inline constexpr std::uint32_t state_version = 3;

struct State {
    Values values = initial_values();
    LoadedFiles files{};
    std::int32_t editor_width = 0;  ///< 0 until the editor has been opened.

    bool operator==(const State&) const = default;
};

/// [control]
[[nodiscard]] std::string encode(const State& state);

/// [control] Bytes after the end, which some hosts add, are ignored. Throws Error.
[[nodiscard]] State decode(std::string_view bytes);

}  // namespace sincline::plugin
