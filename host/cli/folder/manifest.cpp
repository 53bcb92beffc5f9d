#include "host/cli/folder/manifest.hpp"

#include "host/cli/folder/file_names.hpp"
#include "host/cli/folder/journal.hpp"
#include "host/io/file_error.hpp"
#include "host/io/replacing.hpp"
#include "host/os/paths.hpp"

#include <nlohmann/json.hpp>

namespace sincline::host {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& entry) {
    return entry.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Manifest::Manifest(const FileConverter& converter) : level_{converter.options().write.level} {
    const FileOptions& options = converter.options();
    if (!options.manifest) return;
    const std::string& path = *options.manifest;
    std::error_code unknown;
    const std::string name = os::real_path(path).filename().string();
    const bool is_file = std::filesystem::is_regular_file(path, unknown);
    if (has_audio_name(name) || name == Journal::file_name ||
        (is_file && is_other_audio(path, options.read.raw.has_value()))) {
        throw FileError{path, "is no name for a manifest, which would take its place; use .jsonl"};
    }
    check_replacing({.output = path,
                     .protected_files = converter.other_files().files,
                     .overwrite = options.overwrite});
    file_.emplace(path);
}

void Manifest::add(const FileJob& job, const char* status, const Outcome& outcome) {
    if (!file_) return;
    const double gain_db = level_.gain_db - (level_.clip ? 0 : outcome.excess_db);
    append(line_of({{"input", job.input},
                    {"output", job.output},
                    {"status", status},
                    {"in_rate", outcome.in_rate},
                    {"out_rate", outcome.out_rate},
                    {"in_frames", outcome.in_frames},
                    {"out_frames", outcome.out_frames},
                    {"channels", outcome.channels},
                    {"gain_db", gain_db},
                    {"damaged", outcome.damage.has_value()},
                    {"warnings", outcome.warnings}}));
}

void Manifest::add_failure(const std::string& input, const std::string& message) {
    if (file_) append(line_of({{"input", input}, {"status", "failed"}, {"error", message}}));
}

void Manifest::append(const std::string& line) {
    const std::scoped_lock lock{mutex_};
    try {
        if (!failure_ && file_) file_->append(line);
    } catch (const FileError&) {
        failure_ = std::current_exception();  // It is no fault of the file in hand.
    }
}

void Manifest::commit() {
    if (failure_) std::rethrow_exception(failure_);
    if (file_) file_->commit();
}

}  // namespace sincline::host
