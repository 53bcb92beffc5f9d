// `sincline chain`, and `convolve` and `amp`, which are short chains.
#pragma once

#include "host/audio_file/loaded_chain.hpp"
#include "host/cli/file_converter.hpp"

#include <map>
#include <mutex>

namespace sincline::host {

struct ChainFileOptions : FileOptions {
    ChainOptions chain{};  ///< `read.raw` is for its responses too.
    bool tail = false;
};

class ChainConverter final : public FileConverter {
public:
    /// Throws BackendError.
    ChainConverter(const ChainFileOptions& options, LoadedChain chain);

    [[nodiscard]] std::string settings() const override;

private:
    /// What each fx::Loudness has measured, in order.
    using Measured = std::vector<double>;

    /// For one rate and number of channels. Each fx::Loudness is a gain that is yet to be set.
    struct Prepared {
        ChainSpec spec;
        std::vector<Processor> processors;
    };

    [[nodiscard]] FileChain chain_for(const AudioInfo& input) const override;
    [[nodiscard]] Outcome pump(const FileJob& job) const override;

    [[nodiscard]] const Prepared& prepared_for(const AudioInfo& input) const;
    /// It stops short of the first fx::Loudness that has not been measured.
    [[nodiscard]] FileChain chain_for(const AudioInfo& input, const Measured& measured) const;
    [[nodiscard]] double measure(const FileJob& job, CleanReader& reader,
                                 const Measured& measured) const;
    void warn_of_level(const FileJob& job, const Measured& measured, Outcome& outcome) const;

    LoadedChain chain_;
    bool tail_;
    std::size_t loudness_steps_;
    mutable std::mutex mutex_;
    mutable std::map<std::pair<std::int64_t, int>, Prepared> prepared_;
};

}  // namespace sincline::host
