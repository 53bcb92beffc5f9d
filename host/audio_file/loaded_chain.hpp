// A chain as a program's options give it, with all the files that it names.
#pragma once

#include "host/audio_file/chain_steps.hpp"
#include "host/audio_file/model_file.hpp"
#include "host/audio_file/response_file.hpp"
#include "host/io/replacing.hpp"

namespace sincline::host {

/// The steps come in this order.
struct ChainOptions {
    ModelOptions model{};
    int oversampling = 1;  ///< Of that model.

    std::optional<std::string> response{};
    int outputs = 0;  ///< 0 leaves their number to its channels.
    bool normalize_response = false;

    std::optional<std::string> file{};  ///< A stored chain.
    std::vector<std::string> words{};
    bool normalizes_steps = false;  ///< Level-matches every response in those two.
};

/// Immutable.
class LoadedChain {
public:
    /// `raw` is for responses with no header, and each model must run on `backend`. Throws
    /// ConfigError for a bad word, and another Error that names the file for a bad file.
    LoadedChain(const ChainOptions& options, const std::optional<RawFormat>& raw, Backend backend);

    [[nodiscard]] const ChainSpec& spec() const noexcept { return spec_; }
    [[nodiscard]] const OtherFiles& files() const noexcept { return files_; }

    /// Of ChainOptions::model, whose response runs at that rate too.
    [[nodiscard]] std::optional<std::int64_t> model_rate() const noexcept;

    /// Of the file that gave this step its response, or null.
    [[nodiscard]] const AudioInfo* response_info(const fx::Step& step) const noexcept;

    /// As ChainSpec::build(), for spec() or one made from it. The options' model and response are
    /// no numbered steps to the user, so their ConfigError names the file.
    [[nodiscard]] BuiltChain build(const ChainSpec& spec, std::int64_t rate, int channels) const;

private:
    class Loader;

    ChainOptions options_;
    ChainSpec spec_;
    OtherFiles files_;
    std::optional<AmpModel> model_;
    std::vector<ResponseFile> responses_;  // That of the options comes first.
};

}  // namespace sincline::host
