// Between Windows's own terms and the C library's.
#pragma once

#include <io.h>
#include <windows.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace sincline::host::os {

/// Others may read, write, rename and remove the file meanwhile, as elsewhere.
inline constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

[[nodiscard]] inline HANDLE handle_of(int fd) noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return fd < 0 ? INVALID_HANDLE_VALUE : reinterpret_cast<HANDLE>(_get_osfhandle(fd));
}

/// It takes the handle over. For an invalid one, it sets errno and returns a negative number.
[[nodiscard]] int descriptor_of(HANDLE handle) noexcept;

/// Sets errno from GetLastError(), and returns -1.
int fail() noexcept;

[[nodiscard]] std::wstring wide(std::string_view utf8);
[[nodiscard]] std::string narrow(std::wstring_view text);

[[nodiscard]] std::wstring full_path(const std::wstring& path);

/// In the form that may be longer than 260 letters.
[[nodiscard]] std::wstring long_path(const std::wstring& path);

}  // namespace sincline::host::os
