#include "host/cli/folder/roots.hpp"

#include "host/cli/folder/journal.hpp"
#include "host/io/file_error.hpp"
#include "host/io/output_file.hpp"
#include "host/os/paths.hpp"

#include <algorithm>

namespace sincline::host {

namespace fs = std::filesystem;

bool lies_in(const fs::path& path, const fs::path& folder) {
    const auto is_same = [](const fs::path& a, const fs::path& b) {
        return a == b || os::folded(a.string()) == os::folded(b.string());
    };
    return !folder.empty() && std::ranges::mismatch(folder, path, is_same).in1 == folder.end();
}

Roots::Roots(const std::string& input, const std::string& output)
    : in{input}, out{output}, real_in{os::real_path(in)}, real_out{os::real_path(out)} {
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
