#include "host/io/replacing.hpp"

#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/output_file.hpp"
#include "host/os/files.hpp"

namespace sincline::host {
namespace {

/// Of an ordinary file. "-" is the descriptor `standard`.
std::optional<os::FileStatus> status_of(const std::string& path, int standard) {
    const auto status = path == "-" ? os::status_of(standard) : os::status_of(path);
    return status && status->is_file() ? status : std::nullopt;
}

bool is_same_file(const std::optional<std::string>& input, const std::string& output) {
    if (!input) return false;
    const auto in = status_of(*input, os::standard_input),
               out = status_of(output, os::standard_output);
    return in && out && in->is_same_as(*out);
}

}  // namespace

void protect(const std::vector<ProtectedFile>& files, const std::string& output) {
    for (const auto& [role, path] : files) {
        if (!is_same_file(path, output)) continue;
        throw FileError{OutputFile::name_of(output),
                        "is " + role + ", so the output cannot replace it"};
    }
}

void check_replacing(const Replacing& files) {
    const std::string& output = files.output;
    protect(files.protected_files, output);
    bool reads_standard_input = files.input == "-";
    for (const ProtectedFile& file : files.protected_files)
        reads_standard_input |= file.path == "-";
    if (files.overwrite || OutputFile::is_stream(output) || is_same_file(files.input, output)) {
        return;
    }
    const auto old = status_of(output, os::standard_output);
    if (!old || old->size == 0) return;
    if (!ask("replace " + output + "?", reads_standard_input).value_or(true)) {
        throw FileError{output, "was not replaced; --overwrite replaces it without asking"};
    }
}

void keep_damaged_input(const std::string& input, const std::string& output,
                        const std::optional<std::string>& damage, bool has_video) {
    if (!damage && !has_video) return;
    if (OutputFile::is_stream(output) || !is_same_file(input, output)) return;
    throw FileError{output, "is the input, and stays as it was, since not all could be read (" +
                                damage.value_or(input + ": holds video") +
                                "); name another output"};
}

}  // namespace sincline::host
