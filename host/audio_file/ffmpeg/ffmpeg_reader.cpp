#include "host/audio_file/ffmpeg/ffmpeg_reader.hpp"

#include "host/audio_file/ffmpeg/decoder.hpp"
#include "host/audio_file/joined_reader.hpp"

namespace sincline::host {
namespace {

/// A decoder's audio, for as long as its rate and channels stay the same.
class DecodedPart final : public AudioReader {
public:
    DecodedPart(std::string name, AudioInfo format, Decoder& decoder)
        : AudioReader{std::move(name), std::move(format)}, decoder_{decoder} {}

private:
    Frames decode(std::span<double> samples) override {
        const Frames frames = decoder_.take(info(), samples);
        if (frames == 0 && decoder_.has_ended()) {
            for (const std::string& cause : decoder_.take_losses()) warn_of_damage(cause);
        }
        return frames;
    }

    Decoder& decoder_;
};

}  // namespace

std::future<void> preload_ffmpeg() {
    // A failure shows again on opening.
    return std::async([] { load_ffmpeg(""); });
}

std::unique_ptr<AudioReader> open_ffmpeg_reader(InputFile file, const char* demuxer, int threads,
                                                double start_seconds) {
    const std::string name = file.name();
    const auto decoder =
        std::make_shared<Decoder>(std::move(file), demuxer, threads, start_seconds);
    return join_parts(name, decoder->describe(), [name, decoder](const auto&...) {
        const std::optional<AudioInfo> format = decoder->next_format();
        return format ? std::make_unique<DecodedPart>(name, *format, *decoder) : nullptr;
    });
}

}  // namespace sincline::host
