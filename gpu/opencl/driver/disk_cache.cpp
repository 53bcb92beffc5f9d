#include "gpu/opencl/driver/disk_cache.hpp"

#include <sincline/error.hpp>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "engine/core/os/process.hpp"
#include "engine/core/os/read_file.hpp"

namespace sincline::detail::opencl {
namespace {

namespace fs = std::filesystem;

/// FNV-1a.
std::string digest(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325U;
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    return std::to_string(hash);
}

/// Empty if there is nowhere to keep it.
fs::path file_for(const std::string& key) {
    fs::path folder = os::path_in("SINCLINE_CACHE_DIR");
    if (const fs::path usual = os::cache_folder(); folder.empty() && !usual.empty())
        folder = usual / "sincline";
    return folder.empty() ? folder : folder / "opencl" / digest(key);
}

/// A driver may crash on a damaged binary, so it never sees one.
std::string heading(const std::string& key, const std::string& contents) {
    return digest(key + contents) + '\n';
}

}  // namespace

std::optional<std::string> read_cached(const std::string& key) try {
    const fs::path file = file_for(key);
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return {};
    const std::string whole = read_model_file(file, 64 << 20);
    std::string contents = whole.substr(whole.find('\n') + 1);
    if (!whole.starts_with(heading(key, contents))) return {};
    return contents;
} catch (const Error&) {
    return {};
}

void write_cached(const std::string& key, const std::string& contents) {
    static std::atomic<int> writes{0};
    const fs::path file = file_for(key);
    if (file.empty()) return;
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    const fs::path draft =
        file.string() + "." + std::to_string(os::process_id()) + "." + std::to_string(++writes);
    std::ofstream out{draft, std::ios::binary};
    out << heading(key, contents) << contents;
    out.close();
    if (out) fs::rename(draft, file, ignored);
    fs::remove(draft, ignored);
}

}  // namespace sincline::detail::opencl
