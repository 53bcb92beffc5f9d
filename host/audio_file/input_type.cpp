#include "host/audio_file/input_type.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/file_type.hpp"
#include "host/audio_file/mpeg_frames.hpp"
#include "host/audio_file/unit_sizes.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

using namespace std::string_view_literals;

/// Of WAV and Wave64. libsndfile has Microsoft's, IMA's and NMS's ADPCM, GSM and G.721.
Library library_for(const WavHeader& header) {
    constexpr std::array codes{0x02, 0x11, 0x38, 0x31, 0x40};
    if (header.is_plain) return Library::own;
    return std::ranges::count(codes, header.code) > 0 ? Library::sndfile : Library::ffmpeg;
}

bool is_finished_lossless_caf(InputFile& file) {
    const std::optional<ChunkPlace> data = find_chunk(file, ChunkStyle::caf, "data");
    // libsndfile takes ALAC's depth from the flags, which FFmpeg's writer leaves empty.
    if (file.peek(28, 8) == "alac\0\0\0\0"sv) return false;
    return (!data || data->size >= 0) && is_among(" lpcm ulaw alaw alac ", file.peek(28, 4));
}

bool is_shortened(InputFile& file) {
    return file.peek(0, 1024).find("embedded-shorten") != std::string::npos;
}

bool is_picture(InputFile& file) {
    return is_among(" avif avis heic heix hevc mif1 msf1 ", file.peek(8, 4)) ||
           file.peek(8, 4) == "crx ";
}

/// Whether a few units lie in a row, or as many as the file has.
bool has_row(InputFile& file, std::int64_t offset, const UnitSize& size_of, int count = 3) {
    for (int unit = 0; unit < count; ++unit) {
        const std::string head = file.peek(offset, 16);
        if (head.empty() && unit > 0) break;
        const std::int64_t bytes = size_of(head);
        if (bytes == 0) return false;
        offset += bytes;
    }
    return true;
}

bool is_transport_stream(InputFile& file) {
    constexpr int packets = 6;
    return !file.peek(188 * (packets - 1), 1).empty() &&
           has_row(file, 0, unit_size_for("mpegts", file.peek(0, unit_head_bytes)), packets);
}

template <auto size_of>
bool starts_row(InputFile& file) {
    return has_row(file, end_of_id3(file), size_of);
}

struct Row {
    Library library;
    const char* name;
    std::size_t offset = 0;
    std::string_view mark{};  ///< With none, only the extension tells.
    /// From the file's start: a longer mark, that no other data has. `?` is any byte.
    std::string_view sure_mark{};
    std::string_view extensions{};
    std::string_view video_extensions{};  ///< And those of bare streams.
    bool (*also)(InputFile&) = nullptr;
    bool is_weak = false;  ///< Plain samples may start so.

    [[nodiscard]] bool fits(std::string_view start) const {
        return !mark.empty() && start.size() >= offset && start.substr(offset).starts_with(mark);
    }

    [[nodiscard]] bool surely_fits(std::string_view start) const {
        return !sure_mark.empty() &&
               std::ranges::equal(sure_mark, start.substr(0, sure_mark.size()),
                                  [](char wanted, char c) { return wanted == '?' || wanted == c; });
    }

    [[nodiscard]] bool has_extension(const std::string& extension) const {
        return is_among(extensions, extension) || is_among(video_extensions, extension);
    }
};

/// The first row that fits decides. All else is libsndfile's, which knows many old types.
constexpr std::array rows = [] {
    using enum Library;
    constexpr const char* playlist = "is a playlist, not audio";
    // clang-format off
    return std::to_array<Row>({
        {own, "wav", 8, "WAVE", "RIF?????WAVE"},
        {own, "wav", 8, "WAVE", "??64????WAVE"},
        {own, "w64", 0, "riff\x2E\x91", "riff\x2E\x91\xCF\x11"},
        {sndfile, "aiff", 8, "AIFF", "FORM????AIFF"},
        {sndfile, "aiff", 8, "AIFC", "FORM????AIFC"},
        {sndfile, "au", 0, ".snd", ".snd\0\0??????\0\0\0"sv},
        {sndfile, "8svx", 8, "8SVX", "FORM????8SVX", " 8svx iff svx "},
        {sndfile, "8svx", 8, "16SV", "FORM????16SV"},
        {sndfile, "voc", 0, "Creative Voice", "Creative Voice File", " voc "},
        {sndfile, "caf", 0, "caff", "caff\0\1\0\0"sv, "", "", is_finished_lossless_caf},
        {ffmpeg, "caf", 0, "caff"},
        {ffmpeg, "nistsphere", 0, "NIST_1A", "", "", "", is_shortened},
        {sndfile, "nistsphere", 0, "NIST_1A", "NIST_1A\n"},
        {ffmpeg, "flac", 0, "fLaC", "fLaC?\0\0\x22"sv},
        {ffmpeg, "ogg", 0, "OggS", "OggS\0\2\0\0"sv, " spx "},
        {none, "is a picture, not audio", 4, "ftyp", "", "", "", is_picture},
        {ffmpeg, "mov", 4, "ftyp", "\0\0\0?ftyp"sv, " m4b ", " 3g2 3gp m4v mov mp4 "},
        {ffmpeg, "mov", 4, "moov"},
        {ffmpeg, "mov", 4, "mdat"},
        {ffmpeg, "mov", 0, "\0\0\0\x08wide"sv},
        {ffmpeg, "matroska", 0, "\x1A\x45\xDF\xA3", "\x1A\x45\xDF\xA3?\x42\x86", " mka weba webm ", " mkv "},
        {ffmpeg, "matroska", 0, "\x1A\x45\xDF\xA3", "\x1A\x45\xDF\xA3\1\0\0\0"sv},
        {ffmpeg, "asf", 0, "\x30\x26\xB2\x75\x8E\x66", "\x30\x26\xB2\x75\x8E\x66\xCF\x11", " wma ", " asf wmv "},
        {ffmpeg, "avi", 8, "AVI ", "RIFF????AVI ", "", " avi "},
        {ffmpeg, "flv", 0, "FLV\1", "FLV\1?\0\0\0\x09"sv, "", " flv "},
        {ffmpeg, "wv", 0, "wvpk", "wvpk???\0?\4??????\0\0\0\0"sv, " wv "},
        {ffmpeg, "ape", 0, "MAC ", "MAC ?\x0F??\x34\0\0\0"sv, " ape "},
        {ffmpeg, "tta", 0, "TTA1", "TTA1\1\0?\0?\0"sv, " tta "},
        {ffmpeg, "shn", 0, "ajkg", "", " shn "},
        {ffmpeg, "mpc", 0, "MP+\7", "", " mpc "},
        {ffmpeg, "mpc8", 0, "MPCK", "MPCKSH"},
        {ffmpeg, "dsf", 0, "DSD \x1C", "DSD \x1C\0\0\0"sv, " dsf "},
        {ffmpeg, "iff", 0, "FRM8", "FRM8????????DSD ", " dff "},
        {ffmpeg, "amr", 0, "#!AMR", "#!AMR\n", " amr "},
        {ffmpeg, "mpeg", 0, "\0\0\1\xBA"sv, "", "", " mpeg mpg vob ", nullptr, true},
        {ffmpeg, "mpegts", 0, "G", "", "", " m2t m2ts mts ", is_transport_stream, true},
        {ffmpeg, "mpegts", 4, "G", "", "", "", is_transport_stream, true},
        {ffmpeg, "ac3", 0, "\x0B\x77", "", "", "", starts_row<ac3_frame_size>, true},
        {ffmpeg, "dts", 0, "\x7F\xFE\x80\x01", "", "", "", starts_row<dts_frame_size>, true},
        {none, playlist, 0, "#EXTM3U"},
        {none, playlist, 0, "ffconcat"},
        {none, playlist, 0, "[playlist]"},
        {none, "is a MIDI file, not audio", 0, "MThd"},
        {ffmpeg, "g722", 0, "", "", "", " g722 722 "},
        {ffmpeg, "aac", 0, "", "", " aac ", " adts "},
        {ffmpeg, "ac3", 0, "", "", " ac3 "},
        {ffmpeg, "eac3", 0, "", "", "", " eac3 ec3 "},
        {ffmpeg, "dts", 0, "", "", "", " dts "},
        {ffmpeg, "mp3", 0, "", "", " mp3 mp2 mp1 ", " mpga "},
        {sndfile, "", 0, "", "", " gsm paf sd2 sds vox wve xi "},
    });
    // clang-format on
}();

constexpr std::size_t longest_mark = 20;

/// The type that only its extension tells, or null.
const Row* find_named_type(const std::string& extension) {
    const auto* row = std::ranges::find_if(rows, [&](const Row& each) {
        return each.mark.empty() && each.library == Library::ffmpeg &&
               each.has_extension(extension);
    });
    return row == rows.end() ? nullptr : row;
}

bool has_sure_mark(std::string_view start) {
    return std::ranges::any_of(rows, [&](const Row& row) { return row.surely_fits(start); });
}

/// Whether a row of frames starts at `offset`, or within a frame of it, as in a cut stream.
bool has_mpeg_frames(InputFile& file, std::int64_t offset, std::int64_t most_junk) {
    constexpr std::size_t row_bytes = 1 << 14;
    const std::int64_t end = offset + std::ssize(file.peek(offset, row_bytes));
    MpegFrames frames{file, offset, end, false};
    const std::optional<MpegFrame> first = frames.next();
    return first && first->junk_bytes <= most_junk;
}

}  // namespace

InputType find_input_type(InputFile& file, const std::string& extension, bool may_be_raw) {
    if (std::optional<WavHeader> wav = parse_wav_start(file))
        return {library_for(*wav), wav->is_wave64 ? "w64" : "wav", true, std::move(wav)};
    const std::int64_t offset = end_of_id3(file);
    const std::string start = file.peek(offset, may_be_raw ? 12 : longest_mark);
    const Row* named = find_named_type(extension);
    for (const Row& row : rows) {
        if (!row.fits(start) || (may_be_raw && row.is_weak) || (row.also && !row.also(file)))
            continue;
        // A WAV file that comes this far has a tag in front.
        return {row.library == Library::own ? Library::ffmpeg : row.library, row.name,
                !row.is_weak};
    }

    const bool is_tagged = offset > 0;
    const bool is_named_mpeg = named && named->name == "mp3"sv;
    if (!is_tagged &&
        (find_extension(extension) == NamedAs::plain_samples || (may_be_raw && !named)))
        return {Library::none, "has no header", false};

    const std::optional<MpegHeader> mpeg = MpegHeader::of(start);
    if (has_row(file, offset, adts_frame_size)) return {Library::ffmpeg, "aac", is_tagged || named};
    if (has_mpeg_frames(file, offset, 0))
        return {Library::ffmpeg, "mp3", is_tagged || is_named_mpeg};
    if (named && !is_named_mpeg) return {Library::ffmpeg, named->name};
    // FFmpeg cannot decode a free bit rate.
    if (mpeg && mpeg->bytes == 0) return {Library::sndfile, "", is_tagged || is_named_mpeg};
    if (is_tagged || (is_named_mpeg && (mpeg || has_mpeg_frames(file, offset, 1 << 14)))) {
        return {Library::ffmpeg, "mp3"};
    }
    if (mpeg) return {Library::none, "is damaged: it holds no MPEG audio", false};
    return {Library::sndfile, "", false};
}

bool is_surely_audio(InputFile& file) {
    const std::string start = file.peek(0, longest_mark);
    return id3_bytes(start) > 0 || (has_sure_mark(start) && !is_picture(file)) ||
           is_transport_stream(file);
}

std::optional<std::int64_t> find_sure_mark(InputFile& file, std::int64_t from) {
    // Two bytes from every third place meet each mark of four.
    constexpr std::size_t stride = 3, piece = stride << 16, most_offset = 8 + stride;
    static const auto is_in_mark = [] {
        std::vector<std::uint8_t> table(1 << 16);
        const auto add = [&](std::string_view mark) {
            for (std::size_t at = 0; at < stride; ++at) table[load(mark, at, 2)] = 1;
        };
        for (const Row& row : rows) {
            if (!row.sure_mark.empty()) add(row.mark);
        }
        for (const char* tag : {"ID3\2", "ID3\3", "ID3\4"}) add(tag);
        return table;
    }();
    const auto starts_tagged_audio = [&](std::int64_t offset) {
        InputFile rest = file.slice(offset, file.size().value_or(0));
        const std::int64_t audio = end_of_id3(rest);
        return has_sure_mark(rest.peek(audio, longest_mark)) || has_mpeg_frames(rest, audio, 0) ||
               has_row(rest, audio, adts_frame_size);
    };
    std::string bytes;
    for (; from < file.size(); from += piece) {
        file.peek_into(bytes, from, piece + most_offset + longest_mark);
        const std::size_t last = std::min(piece + most_offset, bytes.size());
        for (std::size_t at = 0; at < last; at += stride) {
            if (is_in_mark[load(bytes, at, 2)] == 0) continue;
            for (std::size_t start = at - std::min(at, most_offset); start <= at; ++start) {
                const std::string_view head = std::string_view{bytes}.substr(start, longest_mark);
                const std::int64_t offset = from + static_cast<std::int64_t>(start);
                if (has_sure_mark(head) || (id3_bytes(head) > 0 && starts_tagged_audio(offset)))
                    return offset;
            }
        }
    }
    return std::nullopt;
}

NamedAs find_extension(const std::string& extension) {
    if (is_among(" raw pcm ul ulaw mulaw al alaw sln s8 u8 s16 s24 s32 f32 f64 ", extension))
        return NamedAs::plain_samples;
    for (const Row& row : rows) {
        if (is_among(row.extensions, extension)) return NamedAs::audio;
        if (is_among(row.video_extensions, extension)) return NamedAs::video_or_stream;
    }
    return NamedAs::nothing;
}

}  // namespace sincline::host
