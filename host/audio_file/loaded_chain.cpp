#include "host/audio_file/loaded_chain.hpp"

#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/os/paths.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

std::string read_chain_text(const std::string& path) {
    constexpr std::size_t most_bytes = 1 << 30;
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown))
        throw FileError{path, "is a folder, not a chain"};
    InputFile file{path};
    std::string text;
    std::vector<char> buffer(1 << 16);
    while (const std::size_t count = file.read(buffer)) {
        text.append(buffer.data(), count);
        if (text.size() > most_bytes) throw FileError{file.name(), "is over 1 GiB, so no chain"};
    }
    return text;
}

/// What the paths in a stored chain start from. A pipe has no folder.
std::filesystem::path folder_of(const std::filesystem::path& path) {
    std::error_code unknown;
    if (path == "-" || !is_regular_file(path, unknown)) return {};
    return os::follow_links(path).parent_path();
}

}  // namespace

class LoadedChain::Loader {
public:
    Loader(LoadedChain& chain, const std::optional<RawFormat>& raw, Backend backend)
        : chain_{chain}, raw_{raw}, backend_{backend} {}

    AmpModel model(const ModelOptions& options, const std::string& role) const {
        const ModelFile file = read_model(options, backend_);
        add(role, options.path.value_or(""), file.warnings);
        return file.model;
    }

    fx::Taps taps(const std::string& path, const std::string& role) const {
        const ResponseFile& file = chain_.responses_.emplace_back(read_response(path, raw_));
        add(role, path, file.warnings);
        if (file.damage) chain_.files_.damage = file.damage;
        return file.taps;
    }

    [[nodiscard]] ChainFiles files_in(const std::filesystem::path& folder) const {
        return {.taps =
                    [=, this](const std::string& path) {
                        return taps((folder / path).string(), "a response of the chain");
                    },
                .model =
                    [=, this](const std::string& path) {
                        return model({.path = (folder / path).string()}, "a model of the chain");
                    }};
    }

    ChainSpec stored(const std::string& path) const {
        add("the --chain file", path, {});
        const std::string name = InputFile::name_of(path);
        try {
            const ChainSpec spec =
                ChainSpec::load(read_chain_text(path), files_in(folder_of(path)));
            for_each_step(spec.steps(), [&](const fx::Step& step) {
                if (const auto* amp = std::get_if<fx::Amp>(&step))
                    require_support(amp->model, backend_, name);
            });
            return spec;
        } catch (const FileError&) {
            throw;
        } catch (const Error& error) {
            throw FileError{name, error.what()};
        }
    }

private:
    void add(const std::string& role, const std::string& path,
             const std::vector<std::string>& warnings) const {
        chain_.files_.files.push_back({role, path});
        std::ranges::copy(warnings, std::back_inserter(chain_.files_.warnings));
    }

    LoadedChain& chain_;
    const std::optional<RawFormat>& raw_;
    Backend backend_;
};

LoadedChain::LoadedChain(const ChainOptions& options, const std::optional<RawFormat>& raw,
                         Backend backend)
    : options_{options} {
    const Loader loader{*this, raw, backend};
    std::vector<fx::Step> steps;
    if (options.model.path) {
        const fx::Step amp =
            fx::Amp{model_.emplace(loader.model(options.model, "the --model file"))};
        steps.push_back(options.oversampling > 1
                            ? fx::Oversample{options.oversampling, ChainSpec{{amp}}}
                            : amp);
    }
    if (options.response) {
        const fx::Taps taps = loader.taps(*options.response, "the --ir file");
        steps.push_back(options.normalize_response ? fx::Step{fx::Cabinet{taps, options.outputs}}
                                                   : fx::Convolve{taps, options.outputs});
    }
    const auto append = [&](const ChainSpec& given) {
        const ChainSpec more = options.normalizes_steps ? level_matched(given) : given;
        std::ranges::copy(more.steps(), std::back_inserter(steps));
    };
    if (options.file) append(loader.stored(*options.file));
    if (!options.words.empty()) append(ChainSpec::parse(options.words, loader.files_in({})));
    spec_ = std::move(steps);
}

std::optional<std::int64_t> LoadedChain::model_rate() const noexcept {
    return model_ ? std::optional{model_->rate()} : std::nullopt;
}

const AudioInfo* LoadedChain::response_info(const fx::Step& step) const noexcept {
    const fx::Taps* taps = taps_of(step);
    for (const ResponseFile& file : responses_) {
        if (taps && taps->audio().channel<float>(0) == file.taps.audio().channel<float>(0))
            return &file.info;
    }
    return nullptr;
}

BuiltChain LoadedChain::build(const ChainSpec& spec, std::int64_t rate, int channels) const {
    int played = channels;
    if (model_) {
        if (channels % model_->inputs() != 0) {
            throw ConfigError{options_.model.path.value_or("") + ": takes " +
                              counted(model_->inputs(), "channel") +
                              " at a time, but the audio has " + std::to_string(channels)};
        }
        played = channels / model_->inputs() * model_->outputs();
    }
    try {
        return spec.build(rate, channels);
    } catch (const ConfigError&) {
        if (!options_.response) throw;
        const fx::Taps& taps = responses_.front().taps;
        try {
            std::ignore =
                Response::of_channels(taps.audio(), taps.rate(), played, options_.outputs);
        } catch (const ConfigError& error) {
            throw ConfigError{InputFile::name_of(*options_.response) + ": " + error.what()};
        }
        throw;
    }
}

}  // namespace sincline::host
