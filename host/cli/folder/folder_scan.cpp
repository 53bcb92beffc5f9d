#include "host/cli/folder/folder_scan.hpp"

#include "host/audio_file/file_type.hpp"
#include "host/cli/folder/file_names.hpp"
#include "host/cli/folder/journal.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/os/paths.hpp"

#include <algorithm>

namespace sincline::host {

namespace fs = std::filesystem;

class FolderScan::Walk {
public:
    Walk(FolderScan& scan, const Roots& roots, const FileOptions& options, Tally& tally)
        : scan_{scan}, roots_{roots}, options_{options}, tally_{tally} {}

    /// `folder` is its path from IN, and `real` has no links.
    void visit(const fs::path& folder, const fs::path& real) {
        const fs::path path = folder.empty() ? roots_.in : roots_.in / folder;
        const std::size_t first = scan_.files_.size();
        std::vector<os::FolderEntry> subfolders;
        const std::error_code error = os::list_folder(path, [&](const os::FolderEntry& entry) {
            entry.is_folder ? subfolders.push_back(entry) : consider_file(entry);
            line_.update([&](double) { return "found " + counted(std::ssize(scan_), "file"); });
        });
        if (error) {
            if (folder.empty())
                throw FileError::from_code(path.string(), "cannot list", error.value());
            tally_.fail(path.string(),
                        FileError::from_code(path.string(), "cannot list", error.value()).what());
        }
        drop_clashes(path, first);
        if (scan_.files_.size() > first) scan_.folders_.push_back(folder.generic_string());

        std::ranges::sort(subfolders, {}, &os::FolderEntry::path);
        above_.push_back(real);
        for (const os::FolderEntry& subfolder : subfolders) {
            const fs::path name = subfolder.path.filename();
            const fs::path next = subfolder.is_link ? os::real_path(subfolder.path) : real / name;
            if (may_enter(subfolder, next)) visit(folder / name, next);
        }
        above_.pop_back();
    }

private:
    bool may_enter(const os::FolderEntry& folder, const fs::path& real) {
        const fs::path& path = folder.path;
        std::error_code error;
        if (roots_.is_output(real)) return false;
        if (folder.is_hidden) {
            tally_.skip("hidden");
        } else if (std::ranges::any_of(above_, [&](auto& each) { return lies_in(each, real); })) {
            warn(path.string() + ": left out, as it leads back to a folder above it");
        } else if (roots_.out_is_in_input() && fs::exists(path / Journal::file_name, error)) {
            // Otherwise IN/8k and IN/16k would each take in the other, deeper with every run.
            warn(path.string() + ": left out, as it holds the output of another run");
        } else {
            return true;
        }
        return false;
    }

    void consider_file(const os::FolderEntry& entry) {
        const std::string name = entry.path.filename().string();
        if (has_audio_name(name) ||
            (entry.is_file && is_other_audio(entry.path, options_.read.raw.has_value()))) {
            if (entry.is_link && roots_.is_output(os::real_path(entry.path))) {
                return tally_.fail(entry.path.string(),
                                   entry.path.string() + ": is a link into OUT");
            }
            scan_.files_.push_back({scan_.folders_.size(), scan_.names_.size()});
            scan_.names_ += name + '\0';
        } else if (name != Journal::file_name) {
            // It may stand for a whole disk of audio that is not mounted.
            if (const int code = entry.error.value())
                warn(FileError::from_code(entry.path.string(), "left out", code).what());
            const std::string extension = extension_of(name);
            if (entry.is_hidden) return tally_.skip("hidden");
            tally_.skip(extension.empty() ? "with no extension" : '.' + extension);
        }
    }

    [[nodiscard]] std::string_view name_of(const Entry& entry) const {
        return &scan_.names_[entry.name_start];
    }

    /// Of inputs that share an output, only one that keeps its name is converted. Any other
    /// choice would change as files come and go.
    void drop_clashes(const fs::path& path, std::size_t first) {
        std::vector<Entry>& files = scan_.files_;
        const auto output_of = [&](const Entry& entry) {
            return output_name(std::string{name_of(entry)}, options_.extension);
        };
        const std::span own = std::span{files}.subspan(first);
        std::ranges::sort(own, {}, [&](const Entry& entry) { return name_of(entry); });
        std::vector<Digest> outputs(own.size());
        std::ranges::transform(own, outputs.begin(),
                               [&](auto& e) { return digest_of(os::folded(output_of(e))); });
        std::ranges::sort(outputs);
        if (std::ranges::adjacent_find(outputs) == outputs.end()) return;

        const auto clashes = std::ranges::remove_if(own, [&](const Entry& entry) {
            const std::string output = output_of(entry);
            if (output == name_of(entry) ||
                std::ranges::equal_range(outputs, digest_of(os::folded(output))).size() == 1) {
                return false;
            }
            const std::string input = (path / name_of(entry)).string();
            tally_.fail(input, input + ": another input also has the output " + output +
                                   "; rename one of them");
            return true;
        });
        files.resize(files.size() - clashes.size());
    }

    FolderScan& scan_;
    const Roots& roots_;
    const FileOptions& options_;
    Tally& tally_;
    std::vector<fs::path> above_;  // The real paths of the folders that led here.
    ProgressLine line_;
};

FolderScan::FolderScan(const Roots& roots, const FileOptions& options, Tally& tally) {
    Walk{*this, roots, options, tally}.visit({}, roots.real_in);
}

FolderScan::File FolderScan::file(std::size_t index) const {
    return {files_[index].folder, &names_[files_[index].name_start]};
}

}  // namespace sincline::host
