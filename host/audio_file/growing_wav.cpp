#include "host/audio_file/growing_wav.hpp"

#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

const FileType& wav_type(const std::string& path) {
    const FileType* type = FileType::find(extension_of(path));
    if (!type && OutputFile::is_stream(path)) type = &FileType::of(path);
    if (type && type->is_wav()) return *type;
    throw FileError{OutputFile::name_of(path),
                    "a recording must be a .wav file, which stays valid if it is cut short; "
                    "'sincline resample' can convert it afterwards"};
}

}  // namespace

GrowingWav::GrowingWav(const std::string& path, std::int64_t rate, int channels)
    : type_{wav_type(path)},
      file_{path},
      encoder_{make_wav_encoder(
          file_, type_, {.rate = rate, .channels = channels, .format = SampleFormat::float32})} {
    encoder_->finish();
}

void GrowingWav::write(std::span<const double> samples) {
    const std::int64_t end = file_.position();
    try {
        encoder_->write(samples);
    } catch (const FileError&) {
        file_.cut_at(end);
        throw;
    }
    // After the samples, so that the header never promises more than there is.
    encoder_->finish();
    if (!std::exchange(is_in_place_, true)) file_.commit();
}

}  // namespace sincline::host
