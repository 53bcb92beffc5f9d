#include "host/os/draft.hpp"

#include "host/os/windows/handles.hpp"

#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

namespace sincline::host::os {
namespace {

/// The system removes such a file with its last handle, even if the program is killed.
bool set_doomed(HANDLE file, bool is_doomed) noexcept {
    FILE_DISPOSITION_INFO disposition{is_doomed};
    return SetFileInformationByHandle(file, FileDispositionInfo, &disposition,
                                      sizeof disposition) != 0;
}

/// Its access list, or nothing if there is no such file.
std::vector<std::byte> permissions_of(const std::wstring& path) {
    DWORD size = 0;
    GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    std::vector<std::byte> permissions(size);
    if (GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, permissions.data(), size,
                         &size) == 0)
        permissions.clear();
    return permissions;
}

/// In one step, and even while the old file is open. Only NTFS can.
bool replace_open_file(HANDLE file, const std::wstring& target) {
    constexpr auto rename_with_flags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);  // NOLINT
    constexpr DWORD replace_as_posix_does = 3;
    const std::wstring full = long_path(full_path(target));
    const std::size_t name_bytes = full.size() * sizeof(wchar_t);
    std::vector<std::byte> room(sizeof(FILE_RENAME_INFO) + name_bytes);
    std::memcpy(room.data(), &replace_as_posix_does, sizeof replace_as_posix_does);
    reinterpret_cast<FILE_RENAME_INFO*>(room.data())->FileNameLength = name_bytes;
    std::memcpy(room.data() + offsetof(FILE_RENAME_INFO, FileName), full.data(), name_bytes);
    return SetFileInformationByHandle(file, rename_with_flags, room.data(), room.size()) != 0;
}

/// In two steps. A crash between them leaves the old file whole, under a name that shows it.
bool replace_by_moving_aside(const std::wstring& from, const std::wstring& target) {
    const std::wstring aside =
        long_path(target + L".before-" + std::to_wstring(std::random_device{}()));
    if (MoveFileW(target.c_str(), aside.c_str()) == 0) return fail(), false;
    if (MoveFileW(from.c_str(), target.c_str()) == 0) {
        fail();
        MoveFileW(aside.c_str(), target.c_str());
        return false;
    }
    DeleteFileW(aside.c_str());
    return true;
}

}  // namespace

class Draft::Name : public std::wstring {};

Draft::Draft(std::filesystem::path target) : target_{std::move(target)} {}
Draft::~Draft() = default;

int Draft::create() {
    name_ = std::make_unique<Name>(Name{long_path(random_path())});
    std::vector<std::byte> permissions = permissions_of(long_path(target_));
    SECURITY_ATTRIBUTES security{sizeof security, permissions.data(), FALSE};
    const int fd = descriptor_of(CreateFileW(name_->c_str(), GENERIC_READ | GENERIC_WRITE | DELETE,
                                             share_all, permissions.empty() ? nullptr : &security,
                                             CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
    if (fd >= 0) set_doomed(handle_of(fd), true);
    return fd;
}

/// Otherwise the time of its last write may change once more, when it is closed.
bool Draft::settle(int fd) noexcept {
    FILETIME now{};
    GetSystemTimeAsFileTime(&now);
    SetFileTime(handle_of(fd), nullptr, nullptr, &now);
    return true;
}

const char* Draft::put_in_place(int fd) {
    HANDLE file = handle_of(fd);
    const std::wstring target = long_path(target_);
    const bool exists = GetFileAttributesW(target.c_str()) != INVALID_FILE_ATTRIBUTES;
    // Waiting for the disk is worth its time only where a power cut could cost the old file.
    if ((exists && FlushFileBuffers(file) == 0) || !set_doomed(file, false))
        return fail(), "cannot write";
    if (MoveFileExW(name_->c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) != 0) return nullptr;
    fail();
    // The old file is open, as when it is the input.
    if (exists && (replace_open_file(file, target) || replace_by_moving_aside(*name_, target)))
        return nullptr;
    set_doomed(file, true);
    return exists ? "cannot replace" : "cannot create";
}

}  // namespace sincline::host::os
