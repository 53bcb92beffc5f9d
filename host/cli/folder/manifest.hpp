// What --manifest writes: a line of JSON for each audio file of a folder.
#pragma once

#include "host/cli/file_converter.hpp"

#include <mutex>

namespace sincline::host {

/// Any thread may add to it. Calls can throw FileError.
class Manifest {
public:
    /// With no path, it does nothing.
    explicit Manifest(const FileConverter& converter);

    [[nodiscard]] bool is_wanted() const noexcept { return file_.has_value(); }

    void add(const FileJob& job, const char* status, const Outcome& outcome);
    void add_failure(const std::string& input, const std::string& message);

    /// The file appears only now.
    void commit();

private:
    void append(const std::string& line);

    LevelOptions level_;
    std::mutex mutex_;
    std::optional<OutputFile> file_;
    std::exception_ptr failure_;
};

}  // namespace sincline::host
