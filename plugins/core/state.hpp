// What a project stores of the plugin, and what a preset's file holds: the models and responses
// too.
//
//     "SINCLINE"  u32 version  u64 size of the records  records  u32 CRC-32 of all before it
//
// A record is a u32 size and a name, and then a u64 size and a value. Numbers are little-endian.
// A reader skips records that it does not know, so the version rises only if one changes meaning.
//
// A parameter's record has its key. Those of a slot begin with pedal, model, response, response_b
// or room. A record `side` says which of A and B plays. The other's records then begin with
// "other.", and one such as other.room.same stands for the file of the side that plays.
// preset.folder_crc, the CRC-32 of that folder's path, tells apart presets of one name.
//
// From version 3, Normalize measures a model, unless there is a record model.stated_loudness.
// From version 2, there are model.name, response.name and response.gain_db. Version 1 had full
// paths instead, in model.path and response.path, and took at most 60 dB off a response.
#pragma once

#include "plugins/core/sound.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace sincline::plugin {

inline constexpr std::uint32_t state_version = 3;

struct State : Sound {
    std::int32_t editor_width = 0;  ///< 0 until the editor has been opened.
    std::optional<Sound> other{};   ///< The side of A/B that does not play, once there is one.
    bool is_side_b = false;

    bool operator==(const State&) const = default;
};

/// [control]
[[nodiscard]] std::string encode(const State& state);

/// [control] Bytes after the end, which some hosts add, are ignored. Throws Error.
[[nodiscard]] State decode(std::string_view bytes);

/// [control] A preset holds the parameters of Role::sound alone. These throw Error.
[[nodiscard]] Sound read_preset(const std::string& path);
void write_preset(const std::string& path, const Sound& sound);

}  // namespace sincline::plugin
