#include "host/audio_file/file_type.hpp"

#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/letter_case.hpp"
#include "host/io/output_file.hpp"

#include <sndfile.h>

#include <algorithm>

namespace sincline::host {
namespace {

constexpr std::array<FileType, 18> types{{
    {"WAV", " wav wave bwf amb ", SF_FORMAT_WAV, 0, 1024, false},
    {"RF64", " rf64 ", SF_FORMAT_RF64, 0, 1024, false},
    {"Wave64", " w64 ", SF_FORMAT_W64, 0, 1024, false},
    {"AIFF", " aiff aif aifc ", SF_FORMAT_AIFF, 0, 1024, true},
    {"AU", " au snd ", SF_FORMAT_AU, 0, 1024, false},
    {"CAF", " caf ", SF_FORMAT_CAF, 0, 1024, false},
    {"FLAC", " flac ", SF_FORMAT_FLAC, 0, 8, false},
    {"Ogg Vorbis", " ogg oga ", SF_FORMAT_OGG, SF_FORMAT_VORBIS, 255, false},
    {"Opus", " opus ", SF_FORMAT_OGG, SF_FORMAT_OPUS, 255, false},
    {"MP3", " mp3 ", SF_FORMAT_MPEG, SF_FORMAT_MPEG_LAYER_III, 2, false},
    {"M4A", " m4a ", -1, -1, 8, false},
    {"a raw file", " raw pcm ", SF_FORMAT_RAW, 0, 1024, false},
    {"NIST SPHERE", " sph nist ", SF_FORMAT_NIST, 0, 1024, false},
    {"IRCAM", " sf ircam ", SF_FORMAT_IRCAM, 0, 256, false},
    {"MATLAB", " mat ", SF_FORMAT_MAT5, 0, 1024, true},
    {"HTK", " htk ", SF_FORMAT_HTK, 0, 1, true},
    {"AVR", " avr ", SF_FORMAT_AVR, 0, 2, true},
    {"PVF", " pvf ", SF_FORMAT_PVF, 0, 1024, false},
}};

std::optional<std::string> unless_among(std::int64_t rate,
                                        std::initializer_list<std::int64_t> rates) {
    if (std::ranges::find(rates, rate) != rates.end()) return std::nullopt;
    std::string list;
    for (const std::int64_t allowed : rates) {
        list += (list.empty() ? "only " : ", ") + std::to_string(allowed);
    }
    return list;
}

/// The rates that a type allows, if that of `info` is not one of them.
std::optional<std::string> allowed_rates(const FileType& type, const AudioInfo& info) {
    const std::int64_t rate = info.rate;
    if (type.is_m4a() && info.format == SampleFormat::lossy) {
        return unless_among(rate, {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000,
                                   64000, 88200, 96000});
    }
    if (type.codec == SF_FORMAT_OPUS) return unless_among(rate, {8000, 12000, 16000, 24000, 48000});
    if (type.codec == SF_FORMAT_MPEG_LAYER_III) {
        return unless_among(rate, {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000});
    }
    if (type.codec == SF_FORMAT_VORBIS && (rate < 1000 || rate > 200'000)) return "1000 to 200000";
    if (type.container == SF_FORMAT_FLAC && rate > 65'535 && (rate > 655'350 || rate % 10 != 0)) {
        return "up to 65535, and multiples of 10 up to 655350";
    }
    return std::nullopt;
}

}  // namespace

bool is_among(std::string_view list, std::string_view word) {
    return word.find(' ') == std::string_view::npos &&
           list.find(' ' + std::string{word} + ' ') != std::string_view::npos;
}

std::string extension_of(const std::string& path) {
    return lower_case(std::filesystem::path{path}.extension().string().erase(0, 1));
}

const FileType* FileType::find(std::string_view extension) {
    for (const FileType& type : types) {
        if (is_among(type.extensions, extension)) return &type;
    }
    return nullptr;
}

const FileType& FileType::of(const std::string& path) {
    if (const FileType* type = find(extension_of(path))) return *type;
    if (OutputFile::is_stream(path)) return types.front();
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) {
        throw FileError{path, "is a folder; name a file in it"};
    }
    throw FileError{path,
                    "its extension names no type that can be written; use .wav, .flac, .aiff, "
                    ".caf, .w64, .au, .ogg, .opus, .mp3, .m4a or .raw"};
}

bool FileType::is_wav() const noexcept {
    return container == SF_FORMAT_WAV || container == SF_FORMAT_RF64;
}

TagStyle FileType::tag_style() const noexcept {
    if (is_wav()) return TagStyle::wav;
    if (is_m4a()) return TagStyle::mp4;
    if (container == SF_FORMAT_FLAC || container == SF_FORMAT_OGG) return TagStyle::vorbis;
    if (container == SF_FORMAT_MPEG) return TagStyle::mp3;
    if (container == SF_FORMAT_AIFF) return TagStyle::aiff;
    return container == SF_FORMAT_CAF ? TagStyle::caf : TagStyle::none;
}

int FileType::sndfile_format(SampleFormat format) const {
    if (codec != 0 || format == SampleFormat::lossy) {
        return codec != 0 && format == SampleFormat::lossy ? container | codec : 0;
    }
    // In the order of SampleFormat.
    constexpr std::array<int, 8> subtypes{SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                          SF_FORMAT_PCM_32, SF_FORMAT_FLOAT,  SF_FORMAT_DOUBLE,
                                          SF_FORMAT_ULAW,   SF_FORMAT_ALAW};
    int subtype = subtypes[static_cast<std::size_t>(format)];
    if (subtype == SF_FORMAT_PCM_S8 &&
        (is_wav() || container == SF_FORMAT_W64 || container == SF_FORMAT_MAT5)) {
        subtype = SF_FORMAT_PCM_U8;
    }
    SF_INFO probe{};
    probe.samplerate = 48'000;
    probe.channels = 1;
    probe.format = container | subtype;
    return sf_format_check(&probe) == SF_TRUE ? probe.format : 0;
}

SampleFormat FileType::nearest(SampleFormat format) const {
    using enum SampleFormat;
    if (codec != 0) return lossy;
    if (format == lossy) format = float32;  // What its decoders give.
    if (sndfile_format(format) != 0) return format;
    const int bits = traits(format).integer_bits;
    for (const SampleFormat wider : {pcm16, pcm24, pcm32}) {
        if (bits != 0 && traits(wider).integer_bits >= bits && sndfile_format(wider) != 0) {
            return wider;
        }
    }
    for (const SampleFormat best : {float64, float32, pcm32, pcm24}) {
        if (sndfile_format(best) != 0) return best;
    }
    return pcm16;
}

std::optional<std::string> FileType::objection(const AudioInfo& info) const {
    const std::string type{name};
    using enum SampleFormat;
    const bool suits_m4a = info.format == lossy || info.format == pcm16 || info.format == pcm24;
    if (is_m4a() ? !suits_m4a : sndfile_format(info.format) == 0) {
        return type + " cannot hold " + traits(info.format).name + " samples";
    }
    if (info.channels > max_channels) {
        return type + " holds at most " + counted(max_channels, "channel") + ", not " +
               std::to_string(info.channels);
    }
    if (const auto rates = allowed_rates(*this, info)) {
        return type + " cannot hold " + std::to_string(info.rate) + " Hz; it takes " + *rates;
    }
    return std::nullopt;
}

}  // namespace sincline::host
