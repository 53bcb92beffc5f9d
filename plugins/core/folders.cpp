#include "plugins/core/folders.hpp"

#include "host/io/descriptor.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

namespace sincline::plugin {
namespace {

namespace fs = std::filesystem;

/// Empty if the user has no home.
fs::path list_path() {
    for (const auto& [variable, below] :
         {std::pair{"XDG_CONFIG_HOME", "sincline"}, {"HOME", ".config/sincline"}}) {
        const char* folder = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
        if (folder != nullptr && *folder == '/') return fs::path{folder} / below / "plugin-folders";
    }
    return {};
}

bool is_file(const fs::path& path) {
    std::error_code error;
    return path.is_absolute() && fs::is_regular_file(path, error);
}

/// The newest first.
std::vector<std::string> known_folders() {
    std::vector<std::string> folders;
    std::ifstream list{list_path()};
    for (std::string folder; std::getline(list, folder, '\0');) folders.push_back(folder);
    std::ranges::reverse(folders);
    return folders;
}

/// The list only grows, by one write at a time, so instances and processes need no lock.
void remember(const std::string& folder) {
    const fs::path path = list_path();
    if (path.empty() || std::ranges::count(known_folders(), folder) > 0) return;
    fs::create_directories(path.parent_path());
    const host::Descriptor list{
        open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)};
    if (list) list.write(folder + '\0', path.string());
}

bool holds(const std::string& path, const LoadedFiles& files, Slot slot) try {
    if (slot == Slot::model) return read_model(path)->amp.text() == files.model->amp.text();
    return read_response(path)->taps == files.response->taps;
} catch (const std::exception&) {
    return false;
}

}  // namespace

void remember_folders(const LoadedFiles& files) noexcept try {
    for (const Slot slot : {Slot::model, Slot::response}) {
        const fs::path path = files.path(slot);
        if (is_file(path)) remember(path.parent_path().string());
    }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The sound does not depend on them.
}

std::string locate(const LoadedFiles& files, Slot slot) {
    const fs::path path = files.path(slot);
    if (is_file(path)) return path.string();
    std::vector<std::string> found;
    for (const std::string& folder : known_folders()) {
        const fs::path namesake = folder / path.filename();
        if (is_file(namesake)) found.push_back(namesake.string());
    }
    // A file that was deleted still has neighbours.
    if (found.empty()) return path.is_absolute() ? path.string() : "";
    if (found.size() == 1) return found.front();
    // Packs of cabinets often use the same names in each folder.
    const auto same =
        std::ranges::find_if(found, [&](const auto& file) { return holds(file, files, slot); });
    return same != found.end() ? *same : found.front();
}

}  // namespace sincline::plugin
