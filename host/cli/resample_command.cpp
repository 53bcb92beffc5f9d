#include "host/cli/resample_command.hpp"

#include "host/cli/file_converter.hpp"
#include "host/cli/folder/folder_run.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {

int run_resample(const ResampleOptions& options) {
    std::error_code unknown;
    if (options.input != "-" && std::filesystem::is_directory(options.input, unknown)) {
        return mirror_folder(options) ? 0 : exit_failure;
    }
    if (options.manifest)
        throw FileError{InputFile::name_of(options.input),
                        "is not a folder, which --manifest needs"};
    run_on_one_file(options, {},
                    [&](const FileJob& job) { return FileConverter{options}.convert(job); });
    return 0;
}

}  // namespace sincline::host
