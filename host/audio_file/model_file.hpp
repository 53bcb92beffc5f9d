// Reads an amp model as a program's options ask for it.
#pragma once

#include <sincline/amp_model.hpp>

#include <optional>
#include <string>
#include <vector>

namespace sincline::host {

struct ModelOptions {
    std::optional<std::string> path{};
    double size = 1;
    bool normalize = false;
};

struct ModelFile {
    AmpModel model;
    int outputs = 0;  ///< Of all its instances.
    std::vector<std::string> warnings{};
};

/// To play `channels` on `backend`. Throws an Error that names the file if it cannot.
[[nodiscard]] ModelFile read_model(const ModelOptions& options, int channels, Backend backend);

}  // namespace sincline::host
