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
    std::vector<std::string> warnings{};
};

/// To play on `backend`. Throws an Error that names the file if it cannot.
[[nodiscard]] ModelFile read_model(const ModelOptions& options, Backend backend);

/// Throws FileError if `backend` is named and cannot run the model, which came from `path`.
void require_support(const AmpModel& model, Backend backend, const std::string& path);

}  // namespace sincline::host
