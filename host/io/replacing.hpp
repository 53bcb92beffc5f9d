// Keeps an output from taking the place of a file that is still wanted.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sincline::host {

/// A file that is read, and that the output is no new version of.
struct ProtectedFile {
    std::string role{};  ///< Such as "the --ir file".
    std::optional<std::string> path{};
};

/// What a command reads besides its audio, such as responses and models.
struct OtherFiles {
    std::vector<ProtectedFile> files{};
    std::vector<std::string> warnings{};
    std::optional<std::string> damage{};  ///< As in AudioReader.
};

/// Throws FileError if `output` is one of them, by any name.
void protect(const std::vector<ProtectedFile>& files, const std::string& output);

struct Replacing {
    std::string output{};
    std::optional<std::string> input{};  ///< It may be the output.
    std::vector<ProtectedFile> protected_files{};
    bool overwrite = false;  ///< Answers yes.
};

/// Call it before the work. Throws FileError if the output is a protected file. If it is another
/// file than the input, and someone is at the terminal, it asks, and throws unless they agree.
void check_replacing(const Replacing& files);

/// Call it before the output is put in place. Throws FileError if `output` is `input`, and there is
/// any `damage`, or video that would be lost.
void keep_damaged_input(const std::string& input, const std::string& output,
                        const std::optional<std::string>& damage, bool has_video);

}  // namespace sincline::host
