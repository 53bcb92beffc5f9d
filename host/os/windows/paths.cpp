#include "host/os/paths.hpp"

#include "host/os/files.hpp"
#include "host/os/windows/handles.hpp"

#include <cerrno>
#include <memory>

namespace sincline::host::os {
namespace {

namespace fs = std::filesystem;

std::error_code from_errno() {
    return {errno, std::generic_category()};
}

std::wstring without_prefix(const std::wstring& path) {
    if (path.starts_with(LR"(\\?\UNC\)")) return L'\\' + path.substr(7);
    return path.starts_with(LR"(\\?\)") && path.find(L':') == 5 ? path.substr(4) : path;
}

/// Empty if it cannot be opened, or if its disk's driver does not tell.
fs::path final_name(const fs::path& path) {
    HANDLE file = CreateFileW(long_path(path).c_str(), 0, share_all, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    if (file == INVALID_HANDLE_VALUE) return {};
    std::wstring name(GetFinalPathNameByHandleW(file, nullptr, 0, 0) + 1, 0);
    const DWORD size = GetFinalPathNameByHandleW(file, name.data(), name.size(), 0);
    name.resize(size < name.size() ? size : 0);
    CloseHandle(file);
    return without_prefix(name);
}

FolderEntry entry_from(const fs::path& folder, const WIN32_FIND_DATAW& found) {
    const auto has = [&](DWORD attribute) { return (found.dwFileAttributes & attribute) != 0; };
    FolderEntry entry{.path = folder / found.cFileName,
                      .is_folder = has(FILE_ATTRIBUTE_DIRECTORY),
                      .is_file = !has(FILE_ATTRIBUTE_DIRECTORY),
                      // A junction is one. A file that lies in the cloud is not.
                      .is_link = has(FILE_ATTRIBUTE_REPARSE_POINT) &&
                                 IsReparseTagNameSurrogate(found.dwReserved0),
                      .is_hidden = found.cFileName[0] == L'.' || has(FILE_ATTRIBUTE_HIDDEN)};
    if (entry.is_link && !status_of(narrow(entry.path.native()))) {
        entry.error = from_errno();
        entry.is_folder = entry.is_file = false;
    }
    return entry;
}

}  // namespace

bool is_absolute(const fs::path& path) {
    return path.is_absolute() || path.native().starts_with(LR"(\\)");
}

fs::path absolute(const fs::path& path) {
    return full_path(path);
}

fs::path real_path(const fs::path& path) {
    fs::path full = without_prefix(full_path(path)), rest;
    if (!full.has_filename()) full = full.parent_path();
    for (fs::path head = full;; head = head.parent_path()) {
        if (const fs::path real = final_name(head); !real.empty())
            return rest.empty() ? real : real / rest;
        if (!head.has_filename()) return full;
        rest = rest.empty() ? head.filename() : head.filename() / rest;
    }
}

fs::path follow_links(fs::path path) {
    const DWORD attributes = GetFileAttributesW(long_path(path).c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0)
        path = real_path(path);
    return path;
}

std::string folded(std::string name) {
    std::wstring text = wide(name);
    const int size = static_cast<int>(text.size());
    LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, text.c_str(), size, text.data(), size);
    name = narrow(text);
    return name;
}

std::error_code list_folder(const fs::path& folder,
                            const std::function<void(const FolderEntry&)>& take) {
    if (folder.empty()) return std::make_error_code(std::errc::no_such_file_or_directory);
    WIN32_FIND_DATAW found{};
    HANDLE search = FindFirstFileExW(long_path(folder / "*").c_str(), FindExInfoBasic, &found,
                                     FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
    if (search == INVALID_HANDLE_VALUE) {
        // An empty drive has not even ".".
        return GetLastError() == ERROR_FILE_NOT_FOUND ? std::error_code{} : (fail(), from_errno());
    }
    const std::unique_ptr<void, decltype(&FindClose)> closer{search, FindClose};
    do {
        if (const std::wstring_view name = found.cFileName; name != L"." && name != L"..")
            take(entry_from(folder, found));
    } while (FindNextFileW(search, &found) != 0);
    return GetLastError() == ERROR_NO_MORE_FILES ? std::error_code{} : (fail(), from_errno());
}

}  // namespace sincline::host::os
