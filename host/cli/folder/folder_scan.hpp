// Finds all the audio under IN before anything is written, so that no output is taken for input.
#pragma once

#include "host/cli/folder/roots.hpp"
#include "host/cli/folder/tally.hpp"
#include "host/cli/pump/file_options.hpp"

namespace sincline::host {

/// Names lie end to end in one string, since there may be millions.
class FolderScan {
public:
    struct File {
        std::size_t folder = 0;
        std::string name{};
    };

    /// What is left out goes to `tally`.
    /// Throws FileError if IN itself cannot be read.
    FolderScan(const Roots& roots, const FileOptions& options, Tally& tally);

    /// Those that hold audio, as paths from IN.
    [[nodiscard]] const std::vector<std::string>& folders() const noexcept { return folders_; }

    [[nodiscard]] std::size_t size() const noexcept { return files_.size(); }
    [[nodiscard]] File file(std::size_t index) const;

private:
    class Walk;

    struct Entry {
        std::size_t folder = 0;
        std::size_t name_start = 0;
    };

    std::vector<std::string> folders_;
    std::vector<Entry> files_;
    std::string names_;  // Each ends in a zero.
};

}  // namespace sincline::host
