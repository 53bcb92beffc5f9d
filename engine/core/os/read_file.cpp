#include "engine/core/os/read_file.hpp"

#include <sincline/error.hpp>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace sincline::detail {

std::string read_model_file(const std::filesystem::path& path, std::size_t most_bytes) {
    const auto require_within = [&](std::uintmax_t bytes) {
        if (bytes <= most_bytes) return;
        throw FormatError{"the model is past the limit of " + std::to_string(most_bytes) +
                          " bytes in a file"};
    };
    std::error_code unknown;
    if (const auto size = std::filesystem::file_size(path, unknown); !unknown) require_within(size);

    std::ifstream file{path, std::ios::binary};
    std::string text;
    // In pieces, since a pipe has no size and may have no end.
    constexpr std::size_t piece = 1 << 16;
    while (file) {
        const std::size_t held = text.size();
        text.resize(held + piece);
        file.read(text.data() + held, piece);
        text.resize(held + file.gcount());
        require_within(text.size());
    }
    if (!file.eof()) {
        const std::string why = std::generic_category().message(errno);
        throw ConfigError{"cannot read the model " + path.string() + ": " + why};
    }
    return text;
}

}  // namespace sincline::detail
