// What a command does to one file or pipe, or to each of a folder's.
#pragma once

#include "host/cli/pump/file_pump.hpp"
#include "host/io/replacing.hpp"

namespace sincline::host {

/// It keeps filters and devices from file to file. Any number of threads may use it at once.
class FileConverter {
public:
    virtual ~FileConverter() = default;

    [[nodiscard]] const FileOptions& options() const noexcept { return options_; }
    [[nodiscard]] const OtherFiles& other_files() const noexcept { return other_files_; }

    /// Throws FileError.
    [[nodiscard]] Outcome convert(const FileJob& job) const;

    /// What convert() would say of the input and of the output's shape. It reads the input through,
    /// and writes nothing. Throws Error.
    [[nodiscard]] Outcome examine(const std::string& input) const;

    /// All that shapes an output, but for the FileOptions. A folder's journal stores its digest, so
    /// it must not alter: a new setting adds a word only where it is not the default.
    [[nodiscard]] virtual std::string settings() const = 0;

    /// Whether the job's output shows a fault of a release that kept version 1 of the journal.
    [[nodiscard]] virtual bool was_misread(const FileJob& /*job*/) const { return false; }

protected:
    /// Throws BackendError if the options name a device that is absent.
    FileConverter(FileOptions options, const BatchConfig& config, OtherFiles other_files = {});

    [[nodiscard]] const Batches& batches() const noexcept { return batches_; }

private:
    /// These throw Error.
    [[nodiscard]] virtual FileChain chain_for(const AudioInfo& input) const = 0;
    [[nodiscard]] virtual Outcome pump(const FileJob& job) const = 0;

    FileOptions options_;
    OtherFiles other_files_;
    Batches batches_;
};

void read_to_end(AudioReader& reader);

}  // namespace sincline::host
