// Turns a chain's steps into what a bank runs.
#include "engine/run/bank/bank_chain.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "engine/chain/effect_fields.hpp"
#include "engine/core/access.hpp"
#include "engine/device/temporary.hpp"
#include "engine/processors/bank_chain/kernels.hpp"
#include "engine/processors/filter/filter_plan.hpp"
#include "engine/processors/mel/kernels.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

using bank_chain::Effect;

/// Of a step that a bank can run.
std::optional<Effect::Kind> kind_of(const fx::Step& step) {
    using enum Effect::Kind;
    if (std::holds_alternative<fx::Gain>(step)) return gain;
    if (std::holds_alternative<fx::Filter>(step)) return filter;
    if (std::holds_alternative<fx::Compressor>(step)) return compressor;
    const auto* const keyed = std::get_if<fx::Gate>(&step);
    return keyed != nullptr && keyed->around.steps().empty() ? std::optional{gate} : std::nullopt;
}

Effect effect_of(Effect::Kind kind, const Plan& plan) {
    const auto rate = static_cast<std::int32_t>(plan.timing().in_rate);
    const auto value = [&](int index) {
        return plan.kernel_value(index, plan.parameters()[index].initial);
    };
    Effect effect{kind};
    if (kind == Effect::Kind::gain) {
        effect.gain = value(0);
    } else if (kind == Effect::Kind::filter) {
        const auto& filter = static_cast<const FilterPlan&>(plan);
        effect.filter = filter.design().section(filter.initial_values());
    } else if (kind == Effect::Kind::compressor) {
        effect.compressor = dynamics::scalar::CompressorSettings::of(value, rate);
    } else {
        dynamics::Job steady;
        steady.rate = rate;
        for (int i = 0; i < std::ssize(plan.parameters()); ++i) steady.values[i] = value(i);
        effect.gate = dynamics::GateSettings::at(steady, 0);
    }
    return effect;
}

class Steps final : public BankChain {
public:
    Steps(const BankConfig& config, Runtime& runtime) : runtime_{runtime} {
        const std::optional<MelRecipe> recipe = config.chain.features();
        const std::span<const fx::Step> steps =
            config.chain.steps().first(config.chain.steps().size() - (recipe ? 1 : 0));
        for (const fx::Step& step : steps) {
            const std::optional<Effect::Kind> kind = kind_of(step);
            if (!kind) {
                throw ConfigError{
                    "a bank cannot run step " + std::to_string(kinds_.size()) +
                    " of the chain. It runs gains, filters, compressors, gates with no steps "
                    "within them, and features. It converts rates and mixes channels down itself"};
            }
            kinds_.push_back(*kind);
        }
        effects_ = ChainSpec{{steps.begin(), steps.end()}};
        // Outward, each stream has a rate of its own.
        if (config.packet_seconds == 0) (void)effects_.build(config.out_rate, 1);
        if (recipe) take_features(*recipe, config);
        kernel_ = &static_cast<BankChainKernel&>(runtime.bank_kernel(bank_chain_kind));
        if (recipe && !runtime.is_host())
            require_support(runtime.location().backend, mel_unsupported_on(runtime, *recipe));
    }

    [[nodiscard]] std::size_t state_bytes() const noexcept override {
        return kinds_.size() * bank_chain::effect_state_bytes + history() * sizeof(float);
    }

    [[nodiscard]] DeviceMemory effects_at(std::int64_t rate) const override {
        if (kinds_.empty()) return nullptr;
        const BuiltChain built = effects_.build(rate, 1);
        std::vector<Effect> effects;
        effects.reserve(kinds_.size());
        for (const Effect::Kind kind : kinds_)
            effects.push_back(effect_of(kind, *Access::plan(built.processors[effects.size()])));
        const std::size_t bytes = std::span{effects}.size_bytes();
        DeviceMemory memory = runtime_.device()->allocate(bytes);
        const std::shared_ptr<void> stream = runtime_.make_stream();
        runtime_.copy(memory.get(), effects.data(), bytes, stream.get());
        runtime_.fence(stream.get())->wait();
        return memory;
    }

    [[nodiscard]] Frames frames_after(Frames audio, bool ended) const noexcept override {
        return design_ ? framing_.frames_after(audio, ended) : audio;
    }
    [[nodiscard]] Frames hop() const noexcept override { return framing_.hop; }
    [[nodiscard]] int values() const noexcept override {
        return design_ ? design_->recipe().bands : 1;
    }
    [[nodiscard]] Frames history() const noexcept override {
        return design_ ? framing_.history() : 0;
    }

    void run(const BankJob& bank, const BankRows& result, const ClipContext& where) const override {
        std::optional<Temporary> ranges;
        if (design_) ranges.emplace(runtime_, bank.rows * sizeof(mel::RowRange), where.stream);
        const bank_chain::Job job{
            bank,
            result,
            static_cast<std::uint32_t>(kinds_.size()),
            static_cast<std::uint32_t>(history()),
            framing_,
            ranges ? reinterpret_cast<mel::RowRange*>(ranges->data()) : nullptr};
        kernel_->run(job, where.threads, where.stream);
        if (!design_ || result.stride == 0) return;
        const auto row_values = static_cast<std::ptrdiff_t>(result.stride / sample_bytes(type_));
        const mel::Job features{
            .audio = job.audio(0) - job.history,
            .audio_stride = static_cast<std::ptrdiff_t>(bank.out.stride / sizeof(float)),
            .features = result.data,
            .feature_stride = row_values,
            .rows = bank.rows,
            .width = row_values / values(),
            .type = type_,
            .ranges = job.ranges};
        runtime_.clip_kernel<MelKernel>().run(design_, {&features, 1}, where);
    }

private:
    void take_features(const MelRecipe& recipe, const BankConfig& config) {
        if (config.packet_seconds != 0 || config.steady)
            throw ConfigError{"a bank that gives features cannot be steady, or give packets"};
        if (recipe.sample_rate != config.out_rate) {
            throw ConfigError{"the bank's output rate is " + std::to_string(config.out_rate) +
                              " Hz, but its features take " + std::to_string(recipe.sample_rate)};
        }
        require_feature_type(type_ = config.type);
        design_ = mel::Design::of(recipe);
        framing_ = mel::Framing{recipe};
    }

    Runtime& runtime_;
    BankChainKernel* kernel_ = nullptr;
    ChainSpec effects_;
    std::vector<Effect::Kind> kinds_;
    std::shared_ptr<const mel::Design> design_;  // null without features
    mel::Framing framing_;
    SampleType type_ = SampleType::float32;
};

}  // namespace

std::unique_ptr<const BankChain> make_bank_chain(const BankConfig& config, Runtime& runtime) {
    if (config.chain.steps().empty()) return nullptr;
    return std::make_unique<const Steps>(config, runtime);
}

}  // namespace sincline::detail
