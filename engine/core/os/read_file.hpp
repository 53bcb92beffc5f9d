// Reads a model's file whole, from a pipe too.
#pragma once

#include <filesystem>
#include <string>

namespace sincline::detail {

/// [control] Throws FormatError if it has more than `most_bytes`, and ConfigError if it cannot be
/// read.
[[nodiscard]] std::string read_model_file(const std::filesystem::path& path,
                                          std::size_t most_bytes);

}  // namespace sincline::detail
