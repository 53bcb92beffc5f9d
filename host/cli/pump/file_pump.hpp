// Takes one file or pipe through a command's chain, by whichever way suits it.
#pragma once

#include "host/cli/clean_reader.hpp"
#include "host/cli/pump/batches.hpp"
#include "host/cli/pump/file_chain.hpp"
#include "host/cli/pump/file_options.hpp"

namespace sincline::host {

struct Outcome {
    std::vector<std::string> warnings{};
    std::string summary{};                ///< Of the real-time engine, if it was asked for.
    bool became_lossy = false;            ///< Only the output has a lossy codec.
    double excess_db = 0;                 ///< As in OutputLevel.
    std::optional<std::string> damage{};  ///< As in AudioReader.
    std::int64_t in_rate = 0;
    std::int64_t out_rate = 0;
    Frames in_frames = 0;
    Frames out_frames = 0;
    int channels = 0;  ///< Of the output.

    /// Sets the last five, from a reader that has come to its end.
    void take_shape(const AudioReader& reader, const FileChain& chain);
};

struct FileJob {
    std::string input{};
    std::string output{};
    int threads = 1;
    /// Told how many frames have been read, by one thread at a time. It may throw, to stop.
    std::function<void(Frames, const AudioInfo&)> progress{};
    /// As OutputFile::Check. The outcome has its excess and its damage by then.
    std::function<void(const Descriptor&, const Outcome&)> check{};
    bool input_is_held = false;  ///< It can be read again, even if it is a pipe.
};

/// It is called again if the output proves too loud.
using OpenInput = std::function<std::unique_ptr<CleanReader>()>;
using MakeChain = std::function<FileChain(const AudioInfo& input)>;

/// The job's paths and threads take the place of the options'. Throws Error.
[[nodiscard]] Outcome pump_file(const FileOptions& options, const Batches& batches,
                                const FileJob& job, const OpenInput& open_input,
                                const MakeChain& make_chain);

/// Shows `listen` the chain's output in order, and writes nothing. The chain may be empty.
/// Throws Error.
void listen_to_file(const FileOptions& options, const Batches& batches, const FileJob& job,
                    CleanReader& reader, const FileChain& chain,
                    const std::function<void(ConstAudioView)>& listen);

/// Throws FileError if the output's extension names another type than --type did.
void require_agreeing_type(const std::string& output, const WriteOptions& write,
                           const std::string& extension);

}  // namespace sincline::host
