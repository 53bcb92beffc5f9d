#include "host/cli/folder/folder_run.hpp"

#include "host/audio_file/ffmpeg/ffmpeg_reader.hpp"
#include "host/cli/folder/folder_scan.hpp"
#include "host/cli/folder/mirror.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/os/draft.hpp"
#include "host/os/paths.hpp"
#include "host/os/process.hpp"

#include <sincline/threads.hpp>

#include <algorithm>
#include <tuple>

namespace sincline::host {
namespace {

namespace fs = std::filesystem;

/// Ends the work on a file because the whole run is stopping.
struct Stopped : std::exception {};

Journal open_journal(const Roots& roots) {
    std::error_code error;
    fs::create_directories(roots.out, error);
    if (error) throw FileError::from_code(roots.out.string(), "cannot create", error.value());
    return Journal{roots.out};
}

void remove_leftovers(const fs::path& folder) {
    std::ignore = os::list_folder(folder, [](const os::FolderEntry& entry) {
        std::error_code kept;
        if (os::Draft::is_name(entry.path.filename().string())) fs::remove(entry.path, kept);
    });
}

class FolderRun {
public:
    explicit FolderRun(const FileConverter& converter)
        : converter_{converter},
          options_{converter.options()},
          roots_{options_.input, options_.output},
          journal_{open_journal(roots_)},
          mirror_{roots_, converter_, journal_},
          manifest_{converter_},
          tally_{manifest_},
          scan_{roots_, options_, tally_} {}

    bool run() {
        if (!journal_.is_new()) {
            remove_leftovers(roots_.out);
            for (const std::string& folder : scan_.folders()) {
                if (!folder.empty()) remove_leftovers(roots_.out / folder);
            }
        }
        convert_all();
        if (!is_stopping_) finish_journal();
        tally_.report_all(options_.write.level);
        if (is_stopping_) {
            report("stopped, as " + options_.output + " can take no more, with " +
                   counted(std::ssize(scan_) - finished_, "file") +
                   " to go; the same command resumes");
        }
        manifest_.commit();
        return tally_.failures() == 0;
    }

private:
    void convert_all() {
        const auto threads =
            static_cast<int>(std::clamp<std::int64_t>(std::ssize(scan_), 1, options_.threads));
        ProgressLine line;
        std::mutex drawing;
        const auto show_progress = [&] {
            const std::unique_lock lock{drawing, std::try_to_lock};
            if (lock) line.update([&](double seconds) { return progress_text(seconds); });
        };
        const FileJob job{.threads = options_.threads / threads,
                          .progress = [&](Frames, const AudioInfo&) {
                              if (is_stopping_) throw Stopped{};
                              show_progress();
                          }};
        std::atomic<std::size_t> next = 0;
        run_on_threads(threads, [&](int /*thread*/) {
            for (std::size_t i = next++; i < scan_.size() && !is_stopping_; i = next++) {
                convert(scan_.file(i), job);
                show_progress();
            }
        });
    }

    void count(const FileJob& job, Mirror::Result result) {
        const double excess_db = result.outcome.excess_db;
        const bool is_kept = result.action == Mirror::Action::kept;
        if (is_kept && manifest_.is_wanted()) {
            result.outcome = converter_.examine(job.input);
            result.outcome.excess_db = excess_db;
        }
        manifest_.add(job, is_kept ? "up to date" : "converted", result.outcome);
        ++(is_kept ? tally_.up_to_date : result.outcome.damage ? tally_.damaged : tally_.converted);
        if (result.action == Mirror::Action::redone && !result.outcome.damage) ++tally_.redone;
        if (excess_db > 0) tally_.add_loud(excess_db);
    }

    void convert(const FolderScan::File& file, FileJob job) {
        try {
            count(job, mirror_.update(scan_.folders()[file.folder], file.name, job));
        } catch (const Stopped&) {
            return;
        } catch (const NoAudioTrack&) {
            tally_.skip("with no audio track");
        } catch (const FileError& error) {
            const bool ends_run = error.is_disk_unusable() || journal_.is_broken();
            if (!ends_run || !is_stopping_.exchange(true)) tally_.fail(job.input, error.what());
            if (ends_run) return;
        } catch (const std::exception& error) {
            tally_.fail(job.input, job.input + ": " + error.what());
        }
        ++finished_;
    }

    std::string progress_text(double seconds) {
        // Files that are up to date take no time, and would make the rest look quick.
        const std::int64_t worked = tally_.converted + tally_.damaged;
        const std::int64_t done = finished_;
        const std::int64_t total = std::ssize(scan_);
        std::string text = std::to_string(100 * done / total) + "%  " + std::to_string(done) +
                           " of " + counted(total, "file");
        if (const std::int64_t failed = tally_.failures(); failed > 0) {
            text += ", " + std::to_string(failed) + " failed";
        }
        if (worked == 0) return text;
        const double share =
            static_cast<double>(worked) / static_cast<double>(worked + total - done);
        return text + ", " + time_left(share, seconds);
    }

    void finish_journal() {
        constexpr std::int64_t most_named = 10;
        const std::string cause = " left from an earlier run, with other settings or input";
        std::int64_t stale = 0;
        try {
            journal_.finish([&](const Record& record) {
                if (!mirror_.is_stale(record) || ++stale > most_named) return;
                warn((roots_.out / record.output).string() + ": is" + cause);
            });
        } catch (const FileError& error) {
            // The records are all still there.
            warn(error.what());
        }
        if (stale > most_named) warn(counted(stale, "output") + " in all are" + cause);
    }

    const FileConverter& converter_;
    const FileOptions& options_;
    Roots roots_;
    Journal journal_;
    Mirror mirror_;
    Manifest manifest_;
    Tally tally_;
    FolderScan scan_;
    std::atomic<std::int64_t> finished_ = 0;
    std::atomic<bool> is_stopping_ = false;
};

}  // namespace

bool mirror_folder(const FileConverter& converter) {
    os::prepare_for_many_files();
    return FolderRun{converter}.run();
}

}  // namespace sincline::host
