#include "host/os/paths.hpp"

#include "host/io/letter_case.hpp"

namespace sincline::host::os {

namespace fs = std::filesystem;

bool is_absolute(const fs::path& path) {
    return path.is_absolute();
}

fs::path absolute(const fs::path& path) {
    return fs::absolute(path);
}

fs::path real_path(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
    return real.has_filename() ? real : real.parent_path();
}

fs::path follow_links(fs::path path) {
    constexpr int max_links = 40;  // As in the kernel.
    for (int step = 0; step < max_links; ++step) {
        std::error_code not_a_link;
        const fs::path next = fs::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

std::string folded(std::string name) {
#ifdef __APPLE__
    name = lower_case(name);
#endif
    return name;
}

std::error_code list_folder(const fs::path& folder,
                            const std::function<void(const FolderEntry&)>& take) {
    std::error_code error, unknown;
    for (fs::directory_iterator each{folder, error}; !error && each != fs::directory_iterator{};
         each.increment(error)) {
        FolderEntry entry{.path = each->path(),
                          .is_folder = each->is_directory(unknown),
                          .is_link = each->is_symlink(unknown),
                          .is_hidden = each->path().filename().native().starts_with('.')};
        entry.is_file = each->is_regular_file(entry.error);
        take(entry);
    }
    return error;
}

}  // namespace sincline::host::os
