// A floating-point WAV file that is valid after every write, so that a kill costs nothing written.
#pragma once

#include "host/audio_file/encoder.hpp"

namespace sincline::host {

/// Every call can throw FileError.
class GrowingWav {
public:
    /// "-" is standard output. Whatever is at the path stays there until the first write().
    GrowingWav(const std::string& path, std::int64_t rate, int channels);

    /// Takes whole interleaved frames. If it fails, the file is as it was before the call.
    void write(std::span<const double> samples);

    [[nodiscard]] const std::string& name() const noexcept { return file_.name(); }

private:
    FileType type_;
    OutputFile file_;
    std::unique_ptr<Encoder> encoder_;
    bool is_in_place_ = false;
};

}  // namespace sincline::host
