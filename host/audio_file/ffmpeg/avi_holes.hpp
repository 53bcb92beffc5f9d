// AVI has no time stamps, and FFmpeg passes over what is overwritten. Its index shows what was
// there.
#pragma once

#include "host/audio_file/ffmpeg/library.hpp"
#include "host/io/input_file.hpp"

namespace sincline::host {

class AviHoles {
public:
    /// `file` and `stream`, which has just been opened, must outlive this.
    AviHoles(InputFile& file, AVStream& stream);

    /// Moves the packet's time on by that of all chunks that are lost before it. Returns whether
    /// there are new ones.
    [[nodiscard]] bool restamp(AVPacket& packet);

private:
    InputFile& file_;
    AVStream& stream_;
    int entries_;
    int next_ = 0;
    double lost_ticks_ = 0;
};

}  // namespace sincline::host
