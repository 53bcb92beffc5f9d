#include "host/cli/save_chain.hpp"

#include "host/cli/folder/file_names.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/output_file.hpp"

namespace sincline::host {

void save_chain(const LoadedChain& chain, const std::string& path, bool overwrite) {
    if (has_audio_name(path)) throw FileError{path, "is no name for a chain; use .json"};
    check_replacing(
        {.output = path, .protected_files = chain.files().files, .overwrite = overwrite});
    OutputFile file{path};
    file.append(chain.spec().save());
    file.commit();
    for (const std::string& warning : chain.files().warnings) warn(warning);
}

}  // namespace sincline::host
