// Brings one output up to date with its input, and replaces nothing that cannot be made again.
#pragma once

#include "host/cli/file_converter.hpp"
#include "host/cli/folder/journal.hpp"
#include "host/cli/folder/roots.hpp"

namespace sincline::host {

/// Threads may work on different files at once.
class Mirror {
public:
    enum class Action : std::uint8_t { kept, converted, redone };

    struct Result {
        Action action = Action::kept;
        Outcome outcome{};  ///< Of a kept output, only the excess.
    };

    /// All must outlive this.
    Mirror(const Roots& roots, const FileConverter& converter, Journal& journal);

    /// `folder` is a path from IN. `job` brings the threads and the progress, and is given its
    /// paths. Throws FileError.
    [[nodiscard]] Result update(const std::filesystem::path& folder, const std::string& name,
                                FileJob& job) const;

    /// Of a record that this run had no use for. OUT may also serve other folders of input.
    [[nodiscard]] bool is_stale(const Record& record) const noexcept {
        return record.settings != settings_ || record.input_folder == input_folder_;
    }

private:
    void prepare_folder(const FileJob& job) const;

    const FileOptions& options_;
    const Roots& roots_;
    const FileConverter& converter_;
    Journal& journal_;
    Digest settings_;
    Digest input_folder_;
};

}  // namespace sincline::host
