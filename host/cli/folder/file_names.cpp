#include "host/cli/folder/file_names.hpp"

#include "host/audio_file/file_type.hpp"
#include "host/audio_file/input_type.hpp"
#include "host/io/file_error.hpp"
#include "host/io/input_file.hpp"

namespace sincline::host {
namespace {

/// The last four can be written, but in a corpus they have no header or hold features.
constexpr std::string_view other_data =
    " csv cue jpeg jpg json jsonl lab md npy npz pdf phn png pt srt textgrid trn tsv txt vtt wrd"
    " xml yaml htk mat pcm raw ";

}  // namespace

bool has_audio_name(const std::string& name) {
    // macOS keeps the attributes of x.wav in ._x.wav.
    if (name.starts_with("._")) return false;
    const std::string extension = extension_of(name);
    return !is_among(other_data, extension) &&
           (FileType::find(extension) || find_extension(extension) == NamedAs::audio);
}

bool is_other_audio(const std::filesystem::path& path, bool takes_raw) {
    const std::string name = path.filename().string();
    const std::string extension = extension_of(name);
    if (name.starts_with('.')) return false;
    const NamedAs named = find_extension(extension);
    if (named == NamedAs::video_or_stream || (takes_raw && named == NamedAs::plain_samples))
        return true;
    if (is_among(other_data, extension)) return false;
    try {
        InputFile file{path.string()};
        return is_surely_audio(file);
    } catch (const FileError&) {
        return false;
    }
}

std::string output_name(const std::string& name, const std::string& extension) {
    const std::string added = '.' + (extension.empty() ? "wav" : extension);
    // A folder often has a.wav beside a.mp4.
    if (!has_audio_name(name)) return name + added;
    const std::string own = extension_of(name);
    if (extension.empty() ? FileType::find(own) != nullptr : extension == own) return name;
    return name.substr(0, name.rfind('.')) + added;
}

}  // namespace sincline::host
