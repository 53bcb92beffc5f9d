// Takes blocks on the audio thread, and writes them to a file on a thread of its own.
#pragma once

#include <sincline/audio_view.hpp>

#include <memory>
#include <string>

namespace sincline::host {

struct RecordingStats {
    std::string name{};  ///< What messages call the file.
    Frames written_frames = 0;
    Frames dropped_frames = 0;  ///< The disk was too slow for them.
    std::string failure{};      ///< Why it ended early, if it did.
};

class Recorder {
public:
    /// [control] Whatever is at the path stays there until audio comes. Throws FileError.
    Recorder(const std::string& path, std::int64_t rate, int channels);

    /// [control] Calls finish().
    ~Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    /// [audio] `block` holds floats. It is dropped and counted if the disk is too far behind.
    void write(ConstAudioView block) noexcept;

    /// [control] Writes what is left, unless the file takes nothing for seconds on end.
    void finish() noexcept;

    /// [control]
    [[nodiscard]] RecordingStats stats() const;

private:
    struct State;
    std::shared_ptr<State> state_;  // Shared with the thread, which a stuck write would keep.
};

}  // namespace sincline::host
