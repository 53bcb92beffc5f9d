// The folders IN and OUT, either of which may lie inside the other.
#pragma once

#include <filesystem>

namespace sincline::host {

/// Whether `path` is `folder` or lies under it. Both must be real: absolute and free of links.
[[nodiscard]] bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

struct Roots {
    /// Throws FileError if the two cannot go together. It creates nothing.
    Roots(const std::string& input, const std::string& output);

    [[nodiscard]] bool out_is_in_input() const { return lies_in(real_out, real_in); }

    /// Whether a real path surely belongs to the one side.
    [[nodiscard]] bool is_input(const std::filesystem::path& path) const;
    [[nodiscard]] bool is_output(const std::filesystem::path& path) const;

    std::filesystem::path in;  ///< As typed, for messages.
    std::filesystem::path out;
    std::filesystem::path real_in;
    std::filesystem::path real_out;
};

}  // namespace sincline::host
