#include "host/audio_file/joined_files.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/file_extent.hpp"
#include "host/audio_file/joined_reader.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <tuple>

namespace sincline::host {
namespace {

/// What a file's decoder may not notice.
enum class Flaw : std::uint8_t { none, cut, junk };

struct Part {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t audio_end = 0;
    Flaw flaw = Flaw::none;
};

/// The first file in `file`.
Part first_part(InputFile& file, const InputType& type) {
    const std::int64_t size = file.size().value_or(0);
    const Extent extent = find_extent(file, type);
    const bool is_closed = extent.ending == Extent::Ending::closed;
    Part part{.end = size};
    if (!is_closed || !holds_no_audio(file, extent.end, size)) {
        std::optional<std::int64_t> next = is_closed ? file_after(file, extent.end) : std::nullopt;
        // A unit that was cut off reaches into the next file.
        if (!next) next = find_sure_mark(file, extent.last_unit + (type.wav ? 0 : 1));
        part.end = next.value_or(size);
    }
    const bool is_tidy =
        is_closed && part.end >= extent.end && holds_no_audio(file, extent.end, part.end);
    part.audio_end = is_tidy ? extent.end : part.end;
    if (extent.ending == Extent::Ending::cut || part.end < extent.end ||
        (is_tidy && extent.end < extent.stated_end)) {
        part.flaw = Flaw::cut;
    } else if (is_closed && !is_tidy && std::string_view{type.name} != "mp3") {
        // MP3's reader judges all that lies between its frames.
        part.flaw = Flaw::junk;
    }
    return part;
}

/// Stands for audio that is lost.
class Loss final : public AudioReader {
public:
    Loss(std::string name, const AudioInfo& whole, const std::string& cause)
        : AudioReader{std::move(name), {.rate = whole.rate, .channels = whole.channels}} {
        warn_of_damage(cause);
    }

private:
    Frames decode(std::span<double> /*samples*/) override { return 0; }
};

class JoinedFiles {
public:
    explicit JoinedFiles(OpenOne open_one) : open_one_{std::move(open_one)} {}

    void split(InputFile file, const InputType& type) {
        file_ = std::make_unique<InputFile>(std::move(file));
        first_type_ = type;
        const std::int64_t size = file_->size().value_or(0);
        parts_ = {first_part(*file_, type)};
        for (std::int64_t begin = parts_.back().end; begin < size; begin = parts_.back().end) {
            InputFile rest = file_->slice(begin, size);
            Part part = first_part(rest, type_of(rest));
            part.end = std::max<std::int64_t>(part.end, 1);
            parts_.push_back({begin, begin + part.end, begin + part.audio_end, part.flaw});
        }
    }

    /// The rest of a WAV file in a pipe is its first part.
    InputFile split_rest(InputFile rest, std::endian order, bool is_wave64) {
        split(std::move(rest),
              {.wav = WavHeader{.is_wave64 = is_wave64, .order = order, .data_bytes = 0}});
        flaw_ = parts_.front().flaw;
        next_ = 1;
        return file_->slice(0, parts_.front().end);
    }

    [[nodiscard]] bool is_one_sound_file() const {
        return parts_.size() == 1 && parts_.front().flaw == Flaw::none;
    }

    [[nodiscard]] std::unique_ptr<AudioReader> open(std::size_t index, double seconds) {
        const Part& part = parts_[index];
        InputFile file = file_->slice(part.begin, part.end);
        const InputType type = index == 0 ? first_type_ : find_input_type(file, "", false);
        return open_one_({std::move(file), type, part.audio_end - part.begin, index == 0, seconds});
    }

    /// The first file's tags, and a format that loses nothing of any.
    [[nodiscard]] AudioInfo survey() {
        std::vector<AudioInfo> formats;
        std::exception_ptr first_error;
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            try {
                const std::unique_ptr<AudioReader> reader = open(index, 0);
                formats.push_back(reader->info());
                if (formats.size() > 1) formats.back().pictures = {};
            } catch (const FileError& error) {
                if (error.is_of_system()) throw;
                if (!first_error) first_error = std::current_exception();
            }
        }
        if (formats.empty()) std::rethrow_exception(first_error);
        AudioInfo whole = formats.front();
        for (const AudioInfo& part : formats) widen(whole, part);
        whole.likely_frames = 0;
        for (const AudioInfo& part : formats)
            whole.likely_frames += converted_frames(part.expected_frames(), part.rate, whole.rate);
        const bool is_stated = std::ranges::all_of(
            formats, [](const AudioInfo& part) { return part.frames.has_value(); });
        whole.frames = is_stated ? std::optional{whole.likely_frames} : std::nullopt;
        return whole;
    }

    /// As NextPart.
    [[nodiscard]] std::unique_ptr<AudioReader> next(const AudioReader* last, double seconds,
                                                    const AudioInfo& whole) {
        if (!file_) return nullptr;
        const std::string place = decimal(seconds, 3) + " s";
        const auto loss = [&](const std::string& cause) {
            return std::make_unique<Loss>(file_->name(), whole, cause);
        };
        const Flaw flaw = std::exchange(flaw_, Flaw::none);
        if (flaw != Flaw::none && last && !has_explained(*last)) {
            return loss(flaw == Flaw::cut
                            ? "is truncated: its audio breaks off at " + place
                            : "is damaged at " + place + ": bytes of no known type are left out");
        }
        if (next_ == parts_.size()) return nullptr;
        flaw_ = parts_[next_].flaw;
        try {
            return open(next_++, seconds);
        } catch (const FileError& error) {
            if (error.is_of_system()) throw;
            return loss("is damaged at " + place + ": a joined file cannot be decoded");
        }
    }

private:
    /// Of a later file, which may be broken.
    static InputType type_of(InputFile& file) {
        try {
            return find_input_type(file, "", false);
        } catch (const FileError& error) {
            if (error.is_of_system()) throw;
            return {Library::none};
        }
    }

    /// Whether it has named the damage itself, or taken the odd bytes for more audio.
    static bool has_explained(const AudioReader& reader) {
        return reader.damage() || std::ranges::any_of(reader.warnings(), [](const auto& warning) {
                   return warning.ends_with(stale_header_warning);
               });
    }

    OpenOne open_one_;
    std::unique_ptr<InputFile> file_;  // Null until a pipe has shown more.
    InputType first_type_;
    std::vector<Part> parts_;
    std::size_t next_ = 0;
    Flaw flaw_ = Flaw::none;  // Of the part in hand.
};

/// It streams, so what follows it shows only at its end.
std::unique_ptr<AudioReader> open_piped_wav(InputFile file, const InputType& type,
                                            const WavHeader& header, const OpenOne& open_one) {
    const auto files = std::make_shared<JoinedFiles>(open_one);
    const auto first = std::make_shared<std::unique_ptr<AudioReader>>(open_one(
        {.file = std::move(file),
         .type = type,
         .split_rest = [files, order = header.order, is_wave64 = header.is_wave64](InputFile rest) {
             return files->split_rest(std::move(rest), order, is_wave64);
         }}));
    const AudioReader& reader = **first;
    return join_parts(
        reader.name(), reader.info(),
        [files, first](const AudioReader* last, double seconds, const AudioInfo& whole) {
            return *first ? std::move(*first) : files->next(last, seconds, whole);
        },
        reader.is_streaming());
}

}  // namespace

std::unique_ptr<AudioReader> open_joined_files(InputFile file, const InputType& type,
                                               const OpenOne& open_one) {
    if (type.wav && type.wav->is_plain && !file.size())
        return open_piped_wav(std::move(file), type, *type.wav, open_one);
    std::ignore = file.seekable();
    const std::string name = file.name();
    const auto files = std::make_shared<JoinedFiles>(open_one);
    files->split(std::move(file), type);
    if (files->is_one_sound_file()) return files->open(0, 0);
    return join_parts(name, files->survey(), std::bind_front(&JoinedFiles::next, files));
}

}  // namespace sincline::host
