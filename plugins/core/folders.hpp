// Where this user's files are. A project stores only their names, since it may be shared.
//
// The folders are listed in sincline/plugin-folders, under $XDG_CONFIG_HOME or ~/.config, each
// ending in a zero byte. All of it is [control].
#pragma once

#include "plugins/core/loaded_files.hpp"

#include <string>

namespace sincline::plugin {

/// Of each file that is there now. Settings that cannot be written are no error.
void remember_folders(const LoadedFiles& files) noexcept;

/// The full path of that slot's file, or empty if its folder is not known.
[[nodiscard]] std::string locate(const LoadedFiles& files, Slot slot);

}  // namespace sincline::plugin
