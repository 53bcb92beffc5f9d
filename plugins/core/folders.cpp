#include "plugins/core/folders.hpp"

#include "host/io/descriptor.hpp"
#include "host/io/letter_case.hpp"
#include "host/os/files.hpp"
#include "host/os/paths.hpp"
#include "host/os/process.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <tuple>
#include <utility>

namespace sincline::plugin {
namespace {

namespace fs = std::filesystem;
using host::lower_case;

/// Pads each number with zeros, so that a plain comparison goes by its value.
std::pair<std::string, std::string> sort_key(const fs::path& path) {
    constexpr const char* digits = "0123456789";
    constexpr std::size_t width = 20;
    std::string key = lower_case(path.stem().string());
    for (auto at = key.find_first_of(digits); at != std::string::npos;) {
        const std::size_t length = std::min(key.find_first_not_of(digits, at), key.size()) - at;
        key.insert(at, width - std::min(width, length), '0');
        at = key.find_first_of(digits, at + std::max(width, length));
    }
    return {key, path.filename().string()};
}

/// Empty if the user has no home.
fs::path in_settings(const char* name) {
    const fs::path settings = host::os::settings_folder();
    return settings.empty() ? settings : settings / "sincline" / name;
}

fs::path list_path() {
    return in_settings("plugin-folders");
}

bool is_file(const fs::path& path) {
    std::error_code error;
    return host::os::is_absolute(path) && fs::is_regular_file(path, error);
}

/// The list only grows, by one write at a time, so instances and processes need no lock.
void remember(const std::string& folder) {
    const fs::path path = list_path();
    if (path.empty() || std::ranges::count(known_folders(), folder) > 0) return;
    fs::create_directories(path.parent_path());
    const host::Descriptor list{host::os::open(path.string(), host::os::Opening::private_log)};
    if (list) list.append(folder + '\0', path.string());
}

bool holds(const std::string& path, const LoadedFiles& files, Slot slot) try {
    if (slot == Slot::preset) return false;
    if (holds_model(slot)) return AmpModel::load(path).text() == files.model(slot)->amp.text();
    return read_response(path)->taps == files.response(slot)->taps;
} catch (const std::exception&) {
    return false;
}

}  // namespace

std::vector<std::string> extensions_for(Slot slot) {
    if (slot == Slot::preset) return {".sincline"};
    if (holds_model(slot)) return {".nam"};
    return {".wav", ".wave", ".aif", ".aiff", ".aifc", ".flac", ".caf", ".w64", ".ogg", ".mp3"};
}

bool has_extension_for(Slot slot, const std::string& path) {
    const std::string extension = lower_case(fs::path{path}.extension().string());
    return std::ranges::count(extensions_for(slot), extension) > 0;
}

std::vector<std::string> known_folders() {
    std::vector<std::string> folders;
    std::ifstream list{list_path(), std::ios::binary};
    for (std::string folder; std::getline(list, folder, '\0');) folders.push_back(folder);
    std::ranges::reverse(folders);
    return folders;
}

void remember_folders(const Sound& sound) noexcept try {
    for (const Slot slot : all_slots) {
        const fs::path path = sound.path(slot);
        if (is_file(path)) remember(path.parent_path().string());
    }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The sound does not depend on them.
}

std::string locate(const Sound& sound, Slot slot) {
    const fs::path path = sound.path(slot);
    if (path.empty()) return "";
    if (is_file(path)) return path.string();
    std::vector<std::string> found;
    for (const std::string& folder : known_folders()) {
        const fs::path namesake = folder / path.filename();
        if (is_file(namesake)) found.push_back(namesake.string());
    }
    // A file that was deleted still has neighbours.
    if (found.empty()) return host::os::is_absolute(path) ? path.string() : "";
    if (found.size() == 1) return found.front();
    // Packs of cabinets often use the same names in each folder.
    const auto same = std::ranges::find_if(
        found, [&](const auto& file) { return holds(file, sound.files, slot); });
    return same != found.end() ? *same : found.front();
}

std::string folder_of(const Sound& sound, Slot slot) {
    if (const fs::path path = locate(sound, slot); !path.empty())
        return path.parent_path().string();
    if (slot == Slot::preset) return in_settings("presets").string();
    for (const std::string& folder : known_folders()) {
        if (!files_in(folder, slot).empty()) return folder;
    }
    return "";
}

std::vector<std::string> files_in(const std::string& folder, Slot slot) {
    std::vector<std::pair<std::string, std::string>> keys;
    std::ignore = host::os::list_folder(folder, [&](const host::os::FolderEntry& entry) {
        const std::string name = entry.path.filename().string();
        // Archives made on a Mac leave a hidden twin beside each file.
        if (entry.is_file && !entry.is_hidden && has_extension_for(slot, name))
            keys.push_back(sort_key(name));
    });
    std::ranges::sort(keys);
    std::vector<std::string> paths;
    paths.reserve(keys.size());
    for (const auto& key : keys) paths.push_back((fs::path{folder} / key.second).string());
    return paths;
}

std::string neighbour(Slot slot, const std::string& path, bool forward) {
    const fs::path from{path};
    std::vector<std::string> files = files_in(from.parent_path().string(), slot);
    std::erase_if(files, [&](const fs::path& file) { return file.filename() == from.filename(); });
    if (std::error_code error; files.empty()) {
        throw Error{fs::is_directory(from.parent_path(), error) ? "its folder holds no other"
                                                                : "its folder is not there"};
    }
    const std::size_t next =
        std::ranges::lower_bound(files, sort_key(from), {}, sort_key) - files.begin();
    return files[(forward ? next : next + files.size() - 1) % files.size()];
}

}  // namespace sincline::plugin
