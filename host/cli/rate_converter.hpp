// `sincline resample`.
#pragma once

#include "host/cli/file_converter.hpp"
#include "host/cli/resample_options.hpp"

namespace sincline::host {

class RateConverter final : public FileConverter {
public:
    /// Throws BackendError.
    explicit RateConverter(const ResampleOptions& options);

    [[nodiscard]] std::string settings() const override;
    [[nodiscard]] bool was_misread(const FileJob& job) const override;

private:
    [[nodiscard]] FileChain chain_for(const AudioInfo& input) const override;
    [[nodiscard]] Outcome pump(const FileJob& job) const override;

    ResampleOptions asked_;
};

}  // namespace sincline::host
