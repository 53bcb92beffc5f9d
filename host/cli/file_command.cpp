#include "host/cli/file_command.hpp"

#include "host/cli/folder/folder_run.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

Outcome convert_with_progress(const FileConverter& converter) {
    const FileOptions& options = converter.options();
    ProgressLine line;
    const auto progress = [&](Frames done, const AudioInfo& info) {
        line.update([&](double seconds) {
            return audio_progress(done, info.expected_frames(), info.rate, seconds);
        });
    };
    return converter.convert({options.input, options.output, options.threads, progress});
}

}  // namespace

int run_on_files(const FileConverter& converter) {
    const FileOptions& options = converter.options();
    const OtherFiles& others = converter.other_files();
    if (options.is_on_folder()) {
        for (const std::string& warning : others.warnings) warn(warning);
        return mirror_folder(converter) ? 0 : exit_failure;
    }
    if (options.manifest) {
        throw FileError{InputFile::name_of(options.input),
                        "is not a folder, which --manifest needs"};
    }
    require_agreeing_type(options.output, options.write, options.extension);
    Replacing replacing{options.output, options.input, others.files, options.overwrite};
    if (!options.may_replace_input)
        replacing.protected_files.push_back({"the input", options.input});
    check_replacing(replacing);

    const Outcome outcome = convert_with_progress(converter);
    for (const std::string& warning : others.warnings) warn(warning);
    for (const std::string& warning : outcome.warnings) warn(warning);
    if (!outcome.summary.empty()) report(outcome.summary);
    return 0;
}

}  // namespace sincline::host
