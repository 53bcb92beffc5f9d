#include "host/audio_file/sndfile_reader.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/ogg_pages.hpp"
#include "host/audio_file/sndfile_info.hpp"
#include "host/audio_file/sndfile_support.hpp"
#include "host/audio_file/wav_reader.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/os/files.hpp"

#include <filesystem>
#include <tuple>

namespace sincline::host {
namespace {

std::string why_unreadable(InputFile& file, bool is_truncated) {
    if (is_truncated) return "is truncated: it ends before any audio";
    const std::string start = file.peek(0, 12);
    if (start.find("ftyp") == 4) return "is an MP4 or M4A file, which cannot be read";
    if (start.starts_with("\x1A\x45\xDF\xA3")) {
        return "is a Matroska or WebM file, which cannot be read";
    }
    if (sndfile_was_unrecognised()) throw UnknownType{file.name()};
    // For a broken MP3 file, libsndfile says that there is no such file.
    const std::string cause = sndfile_error(nullptr);
    if (cause.starts_with("File does not exist")) return "is damaged: it holds no MPEG audio";
    return "cannot be decoded: " + cause;
}

/// An open file, and what was learnt on the way.
struct Source {
    Source(InputFile input, const std::string& path, const std::optional<WavHeader>& wav)
        : file{std::move(input)} {
        std::ignore = file.seekable();
        if (wav) file = with_true_size(file, *wav);
        if (file.is_slice()) file = file.scratch_copy();
        if (file.peek(0, 4) == "OggS") {
            const std::vector<OggLink> links = survey_ogg(file);
            if (links.size() > 1)
                throw FileError{file.name(),
                                "is a chain of several Ogg streams, which cannot be read"};
            ogg = links.front();
            if (ogg.header.starts_with("\177FLAC")) file = unwrap_ogg_flac(file);
        }

        handle = open_sndfile(file.seekable(), info);
        if (!handle && sndfile_was_unrecognised()) open_by_name(path);
        if (!handle) throw FileError{file.name(), why_unreadable(file, ogg.is_truncated)};
        if (container() == SF_FORMAT_MPEG) reopen_past_guess();
    }

    void open_by_name(const std::string& path) {
        std::error_code error;
        if (path == "-" || !std::filesystem::is_regular_file(path, error)) return;
        handle = open_sndfile(path, info);
        // It would start after the bytes that it sniffed.
        if (handle && info.seekable != 0) sf_seek(handle.get(), 0, SEEK_SET);
    }

    /// Where an MP3 file does not state its length, libmpg123 guesses it from the file's size and
    /// its first frame, and libsndfile stops at the guess. So the guess is made too high.
    void reopen_past_guess() {
        constexpr int most_frame_ratio = 64;
        io.emplace(file.seekable(), file.name()).overstate_size(most_frame_ratio);
        SF_INFO longer{};
        handle = io->open(SFM_READ, longer);
        if (!handle) throw FileError{file.name(), why_unreadable(file, false)};
        if (longer.frames != info.frames) info.frames = SF_COUNT_MAX;
    }

    [[nodiscard]] int container() const { return info.format & SF_FORMAT_TYPEMASK; }

    [[nodiscard]] std::int64_t unread_bytes() {
        const std::int64_t position =
            io ? io->position() : os::seek(file.seekable().get(), 0, SEEK_CUR);
        return file.size().value_or(0) - position;
    }

    InputFile file;
    OggLink ogg{.is_truncated = false};
    std::optional<SndfileIo> io;
    SF_INFO info{};
    Sndfile handle;
};

bool are_caf_chunks(InputFile& file, std::int64_t offset) {
    const std::string head = file.peek(offset, 12);
    return head.size() == 12 && std::isalpha(static_cast<unsigned char>(head[0])) != 0 &&
           load(head, 4, 4) == 0;
}

/// How to read on, if uncompressed samples go past the end that the header gives.
std::optional<WavHeader> stale_header(Source& source) {
    const int container = source.container();
    if (container != SF_FORMAT_AIFF && container != SF_FORMAT_AU && container != SF_FORMAT_CAF &&
        container != SF_FORMAT_NIST)
        return std::nullopt;
    SNDFILE* handle = source.handle.get();
    // libsndfile stands at the first sample.
    WavHeader header{.info = describe_sndfile(handle, source.info),
                     .data_offset = os::seek(source.file.seekable().get(), 0, SEEK_CUR)};
    const int subtype = source.info.format & SF_FORMAT_SUBMASK;
    if (subtype > SF_FORMAT_ALAW || !header.info.frames) return std::nullopt;
    if (container == SF_FORMAT_CAF) {
        const std::optional<ChunkPlace> data = find_chunk(source.file, ChunkStyle::caf, "data");
        if (!data || are_caf_chunks(source.file, data->offset + data->size)) return std::nullopt;
        header.data_offset = data->offset + 4;
    }
    header.frame_bytes =
        std::int64_t{traits(header.info.format).stored_bytes} * header.info.channels;
    const std::int64_t claimed = header.data_offset + *header.info.frames * header.frame_bytes;
    const std::int64_t end = real_audio_end(source.file, claimed, std::endian::big);
    if (end == claimed) return std::nullopt;
    header.data_bytes = (end - header.data_offset) / header.frame_bytes * header.frame_bytes;
    header.is_signed_8 = subtype == SF_FORMAT_PCM_S8;
    if (sf_command(handle, SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) != 0)
        header.order = std::endian::big;
    header.warnings = {stale_header_warning};
    return header;
}

class SndfileReader final : public AudioReader {
public:
    explicit SndfileReader(std::unique_ptr<Source> source)
        : AudioReader{source->file.name(), describe_sndfile(source->handle.get(), source->info)},
          source_{std::move(source)} {
        if (source_->container() == SF_FORMAT_RAW) {
            add_warning("has no header; going by its name, it is read as mono at " +
                        std::to_string(info().rate) + " Hz");
        }
        if (source_->ogg.gap_at) warn_of_damage("is damaged: some of its Ogg pages are missing");
    }

private:
    Frames decode(std::span<double> samples) override {
        const Frames frames = broke_off_ ? 0 : read_frames(samples);
        if (frames == 0) check_ending();
        return frames;
    }

    Frames read_frames(std::span<double> samples) {
        SNDFILE* handle = source_->handle.get();
        std::optional<QuietStderr> quiet;
        if (info().format == SampleFormat::lossy) quiet.emplace();
        // libsndfile drops all of an MP3 read that meets an error, so those stay within a frame.
        const Frames wanted = std::ssize(samples) / info().channels;
        const Frames step = source_->io ? mpeg_step_frames : wanted;
        Frames done = 0;
        while (done < wanted && sf_error(handle) == SF_ERR_NO_ERROR) {
            const Frames count =
                sf_readf_double(handle, &samples[static_cast<std::size_t>(done * info().channels)],
                                std::min(step, wanted - done));
            if (count <= 0) break;
            done += count;
        }
        if (source_->io) source_->io->check();
        if (sf_error(handle) != SF_ERR_NO_ERROR) handle_error(position() + done);
        return done;
    }

    void handle_error(Frames frames_read) {
        SNDFILE* handle = source_->handle.get();
        if (sf_error(handle) == SF_ERR_SYSTEM) {
            throw FileError{name(), "cannot read: " + sndfile_error(handle)};
        }
        // An error in the last bytes is a cut-off ending, or a tag that follows the audio.
        if (source_->unread_bytes() > 0 && frames_read != info().frames) {
            throw FileError{name(), "is damaged after " + counted(frames_read, "frame") + ": " +
                                        sndfile_error(handle)};
        }
        broke_off_ = true;
    }

    void check_ending() {
        const bool is_short = info().frames ? position() < *info().frames : broke_off_;
        if (is_short || source_->ogg.is_truncated ||
            claims_more_audio(source_->handle.get(), source_->info, source_->file)) {
            warn_of_truncation();
        } else if (has_more_audio()) {
            warn_of_unread(source_->unread_bytes());
        }
    }

    /// Joined MP3 files have the first one's length, and some writers to a pipe leave a length of
    /// zero. Otherwise only padding and tags can be left.
    bool has_more_audio() {
        constexpr std::int64_t most_padding = 4096;
        const std::int64_t unread = source_->unread_bytes();
        if (unread <= most_padding || (!source_->io && position() > 0)) return false;
        const std::string next =
            source_->file.peek(source_->file.size().value_or(0) - unread, most_padding);
        return next.find("APETAGEX") == std::string::npos &&
               next.find("LYRICSBEGIN") == std::string::npos;
    }

    static constexpr Frames mpeg_step_frames = 192;

    std::unique_ptr<Source> source_;
    bool broke_off_ = false;
};

}  // namespace

std::unique_ptr<AudioReader> open_sndfile_reader(InputFile file, const std::string& path,
                                                 const std::optional<WavHeader>& wav) {
    auto source = std::make_unique<Source>(std::move(file), path, wav);
    if (const std::optional<WavHeader> header = stale_header(*source))
        return open_wav_reader(source->file.again(), *header);
    auto reader = std::make_unique<SndfileReader>(std::move(source));
    if (wav) reader->add_warnings_of(*wav);
    return reader;
}

}  // namespace sincline::host
