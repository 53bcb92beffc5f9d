#include "host/cli/folder/roots.hpp"

#include "host/cli/folder/journal.hpp"
#include "host/io/file_error.hpp"
#include "host/io/output_file.hpp"

#include <algorithm>

namespace sincline::host {

namespace fs = std::filesystem;

bool lies_in(const fs::path& path, const fs::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

fs::path real_path(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
    return real.has_filename() ? real : real.parent_path();
}

Roots::Roots(const std::string& input, const std::string& output)
    : in{input}, out{output}, real_in{real_path(in)}, real_out{real_path(out)} {
    std::error_code error;
    if (output.empty() || OutputFile::is_stream(output) || fs::is_regular_file(out, error)) {
        throw FileError{OutputFile::name_of(output), "is not a folder, as it must be when IN is"};
    }
    if (real_in == real_out || fs::equivalent(in, out, error)) {
        throw FileError{output, "is IN itself; name another folder, so that the originals stay"};
    }
    if (out_is_in_input() && fs::exists(out, error) && !fs::is_empty(out, error) &&
        !fs::exists(out / Journal::file_name, error)) {
        throw FileError{output, "lies inside IN and holds files of its own; name a new folder"};
    }
}

bool Roots::is_input(const fs::path& path) const {
    return lies_in(path, real_in) && !(out_is_in_input() && lies_in(path, real_out));
}

bool Roots::is_output(const fs::path& path) const {
    // `resample links .` may well lead to originals beside `links`.
    return lies_in(path, real_out) && !lies_in(real_in, real_out);
}

}  // namespace sincline::host
