// Where this user's files are. A project stores only their names, since it may be shared.
//
// The folders are listed in sincline/plugin-folders, in the user's folder of settings, each
// ending in a zero byte. Presets lie beside that, in sincline/presets. All of it is [control].
#pragma once

#include "plugins/core/sound.hpp"

#include <string>
#include <vector>

namespace sincline::plugin {

/// Such as ".nam", in lower case.
[[nodiscard]] std::vector<std::string> extensions_for(Slot slot);
[[nodiscard]] bool has_extension_for(Slot slot, const std::string& path);

/// The newest first.
[[nodiscard]] std::vector<std::string> known_folders();

/// Of each file that is there now. Settings that cannot be written are no error.
void remember_folders(const Sound& sound) noexcept;

/// The full path of that slot's file, or empty if its folder is not known.
[[nodiscard]] std::string locate(const Sound& sound, Slot slot);

/// That of the slot's file, or else the last that such a file came from. Empty if there is none.
[[nodiscard]] std::string folder_of(const Sound& sound, Slot slot);

/// The paths of a folder's files for that slot, in the order that people expect: "Amp 2" before
/// "amp 10".
[[nodiscard]] std::vector<std::string> files_in(const std::string& folder, Slot slot);

/// The one after `path` in its folder, or the one before, going round. Throws Error if there is no
/// other.
[[nodiscard]] std::string neighbour(Slot slot, const std::string& path, bool forward);

}  // namespace sincline::plugin
