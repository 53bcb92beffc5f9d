// Paths and folders as the system sees them. MinGW's std::filesystem knows no network paths, links
// or letter case, and lists no folder past 260 letters.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <system_error>

namespace sincline::host::os {

[[nodiscard]] bool is_absolute(const std::filesystem::path& path);
[[nodiscard]] std::filesystem::path absolute(const std::filesystem::path& path);

/// Absolute and free of links. It need not exist. Empty if it cannot be found out.
[[nodiscard]] std::filesystem::path real_path(const std::filesystem::path& path);

/// The file that a link names in the end, or else the path itself.
[[nodiscard]] std::filesystem::path follow_links(std::filesystem::path path);

/// Alike for names that this system's disks usually take for the same.
[[nodiscard]] std::string folded(std::string name);

struct FolderEntry {
    std::filesystem::path path;
    bool is_folder = false, is_file = false;  ///< For a link, by what it leads to.
    bool is_link = false;
    bool is_hidden = false;
    std::error_code error{};  ///< Why its kind is unknown.
};

/// In no order. Returns why it could not list all.
std::error_code list_folder(const std::filesystem::path& folder,
                            const std::function<void(const FolderEntry&)>& take);

}  // namespace sincline::host::os
