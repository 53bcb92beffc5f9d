// Resamples one file or pipe, or each of a folder's.
#pragma once

#include "host/cli/pump/file_pump.hpp"
#include "host/cli/resample_options.hpp"

namespace sincline::host {

/// It keeps filters and devices from file to file. Any number of threads may use it at once.
class FileConverter {
public:
    /// Throws BackendError if the options name a device that is absent.
    explicit FileConverter(const ResampleOptions& options);

    /// Throws FileError.
    [[nodiscard]] Outcome convert(const FileJob& job) const;

    /// What convert() would say of the input and of the output's shape. It reads the input through,
    /// and writes nothing. Throws FileError.
    [[nodiscard]] Outcome examine(const std::string& input) const;

    /// What the input's header says of the output. Throws FileError.
    [[nodiscard]] AudioInfo foresee(const std::string& input) const;

private:
    [[nodiscard]] FileChain chain_for(const AudioInfo& input) const;

    ResampleOptions options_;
    Batches batches_;
};

}  // namespace sincline::host
