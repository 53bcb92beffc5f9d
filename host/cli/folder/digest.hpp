// 64-bit fingerprints that notice change. They are stored, so their values must never alter.
#pragma once

#include "host/os/files.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace sincline::host {

using Digest = std::uint64_t;

[[nodiscard]] Digest digest_of(std::string_view bytes, Digest seed = 0) noexcept;

/// Throws FileError.
[[nodiscard]] Digest digest_of_contents(const std::string& path);

/// Of size and modification time, which a rename keeps.
[[nodiscard]] Digest output_stamp(const os::FileStatus& status);

/// Of the status-change time too, which a program that edits a file cannot set back.
[[nodiscard]] Digest input_stamp(const os::FileStatus& status);

}  // namespace sincline::host
