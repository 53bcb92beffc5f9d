#include "host/audio_file/open_audio.hpp"

#include "host/audio_file/aiff_markers.hpp"
#include "host/audio_file/ffmpeg/ffmpeg_reader.hpp"
#include "host/audio_file/file_type.hpp"
#include "host/audio_file/input_type.hpp"
#include "host/audio_file/joined_files.hpp"
#include "host/audio_file/sndfile_reader.hpp"
#include "host/audio_file/tags.hpp"
#include "host/audio_file/wav_reader.hpp"

namespace sincline::host {
namespace {

constexpr const char* headerless_advice =
    "; if it is plain samples, give --in-format, --in-rate and --in-channels";

std::unique_ptr<AudioReader> open_raw(InputFile file, const RawFormat& raw) {
    const RawEncoding& encoding = raw.encoding;
    return open_wav_reader(
        std::move(file),
        {.info = {.rate = raw.rate, .channels = raw.channels, .format = encoding.format},
         .is_signed_8 = encoding.is_signed_8,
         .order = encoding.order,
         .frame_bytes = std::int64_t{traits(encoding.format).stored_bytes} * raw.channels});
}

std::unique_ptr<AudioReader> open_one(OneFile one, const std::string& path, int threads) {
    InputFile& file = one.file;
    const InputType& type = one.type;
    std::optional<WavHeader> wav = type.wav;
    if (wav) parse_wav_end(file, *wav);
    if (wav && type.library == Library::own) {
        if (one.is_first) read_id3(wav->info);
        return open_wav_reader(std::move(file), *wav, std::move(one.split_rest));
    }

    std::unique_ptr<AudioReader> reader;
    if (type.library == Library::ffmpeg) {
        // FFmpeg takes tags for damaged audio, except where it finds a cover in them.
        const bool reads_tags = is_among(" wv tta ape mpc mpc8 dsf ", type.name);
        reader = open_ffmpeg_reader(wav          ? with_true_size(file, *wav)
                                    : reads_tags ? file.again()
                                                 : file.slice(0, one.audio_end),
                                    type.name, threads, one.start_seconds);
        if (wav) reader->add_warnings_of(*wav);
    } else {
        // Whatever their header says, libsndfile reads these to the file's end.
        const bool overruns = is_among(" nistsphere 8svx ", type.name);
        reader = open_sndfile_reader(overruns ? file.slice(0, one.audio_end) : file.again(),
                                     one.is_first ? path : "-", wav);
    }
    if (!one.is_first) return reader;

    AudioInfo& info = reader->amend_info();
    if (wav) {
        info.unread = wav->info.unread;
        info.tags = wav->info.tags;
        info.wav_chunks = wav->info.wav_chunks;
        info.id3 = wav->info.id3;
        read_id3(info);
    } else if (type.library == Library::ffmpeg) {
        read_tags(file, type.name, info);
    } else {
        read_aiff_chunks(file, info);
        read_id3(info);
    }
    return reader;
}

}  // namespace

std::unique_ptr<AudioReader> open_audio(InputFile file, const std::string& path,
                                        const std::optional<RawFormat>& raw, int threads) {
    const std::string name = file.name();
    if (file.peek(0, 1).empty()) throw FileError{name, "is empty"};
    const InputType type = find_input_type(file, extension_of(path), raw.has_value());
    if (raw && !type.is_marked) return open_raw(std::move(file), *raw);
    if (type.library == Library::none) {
        throw FileError{name, std::string{type.name} + (type.is_marked ? "" : headerless_advice)};
    }
    // That takes about as long as the walk through a long file.
    const bool preloads = type.library == Library::ffmpeg && threads > 1;
    [[maybe_unused]] const std::future<void> loading =
        preloads ? preload_ffmpeg() : std::future<void>{};
    try {
        return open_joined_files(std::move(file), type, [path, threads](OneFile one) {
            return open_one(std::move(one), path, threads);
        });
    } catch (const UnknownType&) {
        throw FileError{name, UnknownType::cause + std::string{headerless_advice}};
    }
}

}  // namespace sincline::host
