#include <sincline/amp_model.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/os/read_file.hpp"
#include "engine/processors/amp/loudness.hpp"
#include "engine/processors/amp/model.hpp"
#include "engine/processors/amp/network.hpp"

namespace sincline {

using namespace detail;

namespace {

constexpr int most_gain_db = 120;

float factor(const char* which, double db) {
    if (!(std::abs(db) <= most_gain_db)) {
        throw ConfigError{std::string{"the amp's "} + which + " gain is " + std::to_string(db) +
                          " dB, but must be within " + std::to_string(most_gain_db) + " dB"};
    }
    return static_cast<float>(std::pow(10, db / 20));
}

}  // namespace

struct AmpModel::Impl {
    std::shared_ptr<const std::string> text;
    AmpInfo info;
    std::int64_t rate = 1;
    amp::Amp amp;
    double size = 1, input_db = 0, output_db = 0;
    // Where the gains came from, so that they follow the levels of another size.
    std::optional<AmpLoudness> normalized{};
    std::optional<double> interface_dbu{};

    [[nodiscard]] double normal_gain_db(AmpLoudness loudness) const {
        // What is quieter still is no amp, and may be far louder with other input.
        constexpr double usual_loudness_db = -18, most_measured_gain_db = 60;
        if (loudness == AmpLoudness::stated && info.loudness_db)
            return usual_loudness_db - *info.loudness_db;
        const auto measured = amp::measure_loudness(amp.network->cpu, rate);
        return std::clamp<double>(usual_loudness_db - measured.value_or(usual_loudness_db),
                                  -most_gain_db, most_measured_gain_db);
    }

    void set_gains(double input, double output) {
        if (interface_dbu) {
            input = *interface_dbu - info.input_level_dbu.value_or(*interface_dbu);
            output = info.output_level_dbu.value_or(*interface_dbu) - *interface_dbu;
        }
        if (normalized) output = normal_gain_db(*normalized);
        amp.input_gain = factor("input", input_db = input);
        amp.output_gain = factor("output", output_db = output);
    }
};

AmpModel::AmpModel(std::shared_ptr<const Impl> impl) noexcept : impl_{std::move(impl)} {}

AmpModel AmpModel::load(const std::filesystem::path& path) {
    try {
        return parse(read_model_file(path, amp::limits::file_bytes));
    } catch (const FormatError& error) {
        throw FormatError{path.string() + ": " + error.what()};
    }
}

AmpModel AmpModel::parse(std::string_view text) {
    const FloatScope float_scope;
    amp::Model model = amp::parse_model(text);
    return AmpModel{std::make_shared<const Impl>(
        Impl{std::make_shared<const std::string>(text),
             std::move(model.info),
             std::max<std::int64_t>(std::llround(model.sample_rate), 1),
             {std::make_shared<const amp::Network>(model.program)}})};
}

AmpModel AmpModel::at_size(double size) const {
    const FloatScope float_scope;
    amp::require_size(size);
    auto made = std::make_shared<Impl>(*impl_);
    made->size = size;
    if (size != impl_->size && !info().size_steps.empty()) {
        amp::Model model = amp::parse_model(text(), size);
        made->amp.network = std::make_shared<const amp::Network>(model.program);
        made->info = std::move(model.info);
        made->set_gains(impl_->input_db, impl_->output_db);
    }
    return AmpModel{std::move(made)};
}

AmpModel AmpModel::with_gains(double input_db, double output_db) const {
    const FloatScope float_scope;
    auto made = std::make_shared<Impl>(*impl_);
    made->normalized.reset();
    made->interface_dbu.reset();
    made->set_gains(input_db, output_db);
    return AmpModel{std::move(made)};
}

AmpModel AmpModel::normalized(AmpLoudness loudness) const {
    const FloatScope float_scope;
    auto made = std::make_shared<Impl>(*impl_);
    made->normalized = loudness;
    made->set_gains(impl_->input_db, 0);
    return AmpModel{std::move(made)};
}

AmpModel AmpModel::calibrated(double interface_dbu) const {
    const FloatScope float_scope;
    if (!std::isfinite(interface_dbu)) throw ConfigError{"the interface's level must be finite"};
    auto made = std::make_shared<Impl>(*impl_);
    made->normalized.reset();
    made->interface_dbu = interface_dbu;
    made->set_gains(0, 0);
    return AmpModel{std::move(made)};
}

std::int64_t AmpModel::rate() const noexcept {
    return impl_->rate;
}

int AmpModel::inputs() const noexcept {
    return impl_->amp.network->cpu.inputs();
}

int AmpModel::outputs() const noexcept {
    return impl_->amp.network->cpu.outputs();
}

double AmpModel::size() const noexcept {
    return impl_->size;
}

double AmpModel::input_gain_db() const noexcept {
    return impl_->input_db;
}

double AmpModel::output_gain_db() const noexcept {
    return impl_->output_db;
}

const AmpInfo& AmpModel::info() const noexcept {
    return impl_->info;
}

Frames AmpModel::receptive_frames() const noexcept {
    return impl_->amp.network->recurrent ? 0 : impl_->amp.network->window;
}

std::string_view AmpModel::text() const noexcept {
    return *impl_->text;
}

const char* AmpModel::unsupported_on(Backend backend) const noexcept {
    return impl_->amp.network->unsupported_on(backend);
}

const amp::Amp& Access::amp(const AmpModel& model) {
    if (!model.impl_) throw ConfigError{"an amp model was moved from"};
    return model.impl_->amp;
}

}  // namespace sincline
