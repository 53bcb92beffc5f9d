// The parameters and files that play together: what a preset, or a side of A/B, holds.
#pragma once

#include "plugins/core/loaded_files.hpp"
#include "plugins/core/parameters.hpp"

#include <filesystem>

namespace sincline::plugin {

/// The parameters that belong to a cabinet.
struct CabinetIds {
    Slot slot;
    Id on, level, pan, invert;
};

inline constexpr CabinetIds cabinet_ids[] = {
    {Slot::cabinet_a, Id::cabinet_a, Id::cabinet_a_level, Id::cabinet_a_pan, Id::cabinet_a_invert},
    {Slot::cabinet_b, Id::cabinet_b, Id::cabinet_b_level, Id::cabinet_b_pan, Id::cabinet_b_invert}};

struct Sound {
    /// Empty if the slot is.
    [[nodiscard]] std::string path(Slot slot) const {
        return slot == Slot::preset ? preset : files.path(slot);
    }

    /// Without its folder.
    [[nodiscard]] std::string name(Slot slot) const {
        return std::filesystem::path{path(slot)}.filename().string();
    }

    bool operator==(const Sound&) const = default;

    Values values = initial_values();
    LoadedFiles files{};
    std::string preset{};  ///< The path of the one that it began as, or only its name.
};

}  // namespace sincline::plugin
