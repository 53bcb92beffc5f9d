#include "engine/spec/step_types.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "engine/chain/effect_fields.hpp"
#include "engine/processors/mel/design.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {
namespace {

using Type = Setting::Type;
using Choices = std::span<const std::string_view>;

/// The member of an S that `Path` leads to.
template <class S, auto... Path>
constexpr Setting member(std::string_view name, std::string_view unit, double least, double most,
                         Choices choices = {}) {
    using T = std::remove_cvref_t<decltype((std::declval<S&>().*....*Path))>;
    using Number = std::conditional_t<std::is_enum_v<T>, int, T>;
    const Type type = std::is_enum_v<T>           ? Type::choice
                      : std::is_integral_v<T>     ? Type::whole
                      : std::is_same_v<T, double> ? Type::float64
                                                  : Type::float32;
    const auto get = [](const fx::Step& step) {
        return static_cast<double>((std::get<S>(step).*....*Path));
    };
    const auto set = [](fx::Step& step, double value) {
        (std::get<S>(step).*....*Path) = static_cast<T>(static_cast<Number>(value));
    };
    return {name, unit, type, least, most, choices, get, set};
}

/// Of an effect, whose spec `Path` leads to.
template <const auto& Fields, class S, auto... Path>
constexpr auto settings_from = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{member<S, Path..., Fields[I].member>(Fields[I].name, Fields[I].unit,
                                                           Fields[I].least, Fields[I].most)...};
}(std::make_index_sequence<std::size(Fields)>{});

constexpr std::string_view qualities[] = {"fast", "high", "best"};
constexpr std::string_view phases[] = {"linear", "minimum"};
constexpr std::string_view no_or_yes[] = {"false", "true"};

template <class S>
constexpr Setting quality_setting = member<S, &S::quality>("quality", "", 0, 2, qualities);
template <class S>
constexpr Setting phase_setting = member<S, &S::phase>("phase", "", 0, 1, phases);
template <class S>
constexpr Setting response_settings[] = {
    member<S, &S::outputs>("outputs", "", 0, max_response_channels)};

template <double (AmpModel::*Get)() const noexcept, AmpModel (*Changed)(const AmpModel&, double)>
constexpr Setting of_model(std::string_view name, std::string_view unit, double least,
                           double most) {
    const auto get = [](const fx::Step& step) { return (std::get<fx::Amp>(step).model.*Get)(); };
    const auto set = [](fx::Step& step, double value) {
        AmpModel& model = std::get<fx::Amp>(step).model;
        if (value != (model.*Get)()) model = Changed(model, value);
    };
    return {name, unit, Type::float64, least, most, {}, get, set};
}

AmpModel with_size(const AmpModel& model, double size) {
    return model.at_size(size);
}
AmpModel with_input(const AmpModel& model, double db) {
    return model.with_gains(db, model.output_gain_db());
}
AmpModel with_output(const AmpModel& model, double db) {
    return model.with_gains(model.input_gain_db(), db);
}
void set_normalize(fx::Step& step, double on) {
    AmpModel& model = std::get<fx::Amp>(step).model;
    if (on != 0)
        model = with_output(model, model.output_gain_db() + model.normalized().output_gain_db());
}

using fx::Amp, fx::Compressor, fx::Filter, fx::Gain, fx::Gate, fx::Limiter, fx::Loudness,
    fx::Oversample, fx::Resample;

constexpr Setting gain_settings[] = {
    member<Gain, &Gain::db>("db", "dB", -std::numeric_limits<double>::infinity(), max_gain_db)};
constexpr auto filter_settings = [] {
    auto settings = settings_from<filter_fields, Filter>;
    settings.front().most_in_words = "below half the rate";
    return settings;
}();
constexpr auto gate_settings = settings_from<gate_fields, Gate, &Gate::spec>;
constexpr auto compressor_settings = settings_from<compressor_fields, Compressor>;
constexpr auto limiter_settings = settings_from<limiter_fields, Limiter>;
constexpr Setting oversample_settings[] = {
    member<Oversample, &Oversample::factor>("factor", "", 2, max_oversampling),
    quality_setting<Oversample>, phase_setting<Oversample>};
constexpr Setting loudness_settings[] = {member<Loudness, &Loudness::lufs>("lufs", "LUFS", -70, 0)};
constexpr Setting resample_settings[] = {
    member<Resample, &Resample::rate>("rate", "Hz", 1, max_rate), quality_setting<Resample>,
    phase_setting<Resample>};
constexpr Setting amp_settings[] = {
    of_model<&AmpModel::size, with_size>("size", "", 0, 1),
    of_model<&AmpModel::input_gain_db, with_input>("input_db", "dB", -120, 120),
    of_model<&AmpModel::output_gain_db, with_output>("output_db", "dB", -120, 120),
    {"normalize", "", Type::choice, 0, 1, no_or_yes, nullptr, set_normalize},
    quality_setting<Amp>,
    phase_setting<Amp>};

constexpr std::string_view mel_styles[] = {"vocoder", "whisper", "kaldi"};

template <auto Member>
constexpr Setting of_recipe(std::string_view name, std::string_view unit, double least, double most,
                            Choices choices = {}) {
    return member<fx::Mel, &fx::Mel::recipe, Member>(name, unit, least, most, choices);
}

/// It comes first, and brings its own numbers for those that are not given.
constexpr Setting mel_style_setting = [] {
    Setting style = of_recipe<&MelRecipe::style>("style", "", 0, 2, mel_styles);
    style.set = [](fx::Step& step, double value) {
        std::get<fx::Mel>(step).recipe =
            MelRecipe::of(static_cast<MelStyle>(static_cast<int>(value)));
    };
    return style;
}();
constexpr Setting mel_settings[] = {
    mel_style_setting,
    of_recipe<&MelRecipe::bands>("bands", "", 1, mel::most_bands),
    of_recipe<&MelRecipe::sample_rate>("rate", "Hz", 1, mel::most_rate),
    of_recipe<&MelRecipe::hop>("hop", "", 1, mel::most_hop),
    of_recipe<&MelRecipe::offset>("offset", "", -mel::most_fft_size, mel::most_fft_size),
    of_recipe<&MelRecipe::window>("window", "", 1, mel::most_fft_size),
    of_recipe<&MelRecipe::fft_size>("fft_size", "", 1, mel::most_fft_size),
    of_recipe<&MelRecipe::low_hz>("low_hz", "Hz", 0, mel::most_rate / 2.0),
    of_recipe<&MelRecipe::high_hz>("high_hz", "Hz", 0, mel::most_rate / 2.0),
    of_recipe<&MelRecipe::floor>("floor", "", 1e-30, 1e30)};

template <class S>
fx::Step blank(Draft& draft) {
    const ChainSpec inner = draft.chains.empty() ? ChainSpec{} : draft.chains.front();
    // NOLINTBEGIN(bugprone-unchecked-optional-access): readers give what the type holds.
    if constexpr (std::is_same_v<S, fx::Mix>)
        return S{std::move(draft.matrix)};
    else if constexpr (std::is_same_v<S, Gate>)
        return S{{}, inner};
    else if constexpr (std::is_same_v<S, Oversample>)
        return S{.chain = inner};
    else if constexpr (std::is_same_v<S, fx::Parallel>)
        return S{std::move(draft.chains)};
    else if constexpr (std::is_same_v<S, Amp>)
        return S{draft.model.value()};
    else if constexpr (requires { &S::taps; })
        return S{draft.taps.value()};
    else
        return S{};
    // NOLINTEND(bugprone-unchecked-optional-access)
}

template <FilterKind Kind>
constexpr StepType filter_type(std::string_view name) {
    const auto make = [](Draft&) -> fx::Step { return Filter{Kind}; };
    return {name,
            {},
            make,
            filter_settings,
            Holds::nothing,
            true,
            filter_settings.size() - fields_used_by(Kind)};
}

/// In the order of fx::Step, with a filter for each FilterKind.
constexpr StepType types[] = {
    {"gain", {}, blank<Gain>, gain_settings, Holds::nothing, true},
    {"mix", {}, blank<fx::Mix>, {}, Holds::matrix},
    filter_type<FilterKind::lowpass>("lowpass"),
    filter_type<FilterKind::highpass>("highpass"),
    filter_type<FilterKind::bandpass>("bandpass"),
    filter_type<FilterKind::notch>("notch"),
    filter_type<FilterKind::peak>("peak"),
    filter_type<FilterKind::lowshelf>("lowshelf"),
    filter_type<FilterKind::highshelf>("highshelf"),
    filter_type<FilterKind::lowpass1>("lowpass1"),
    filter_type<FilterKind::highpass1>("highpass1"),
    {"gate", {}, blank<Gate>, gate_settings, Holds::steps},
    {"compressor", "compress", blank<Compressor>, compressor_settings},
    {"limiter", "limit", blank<Limiter>, limiter_settings},
    {"parallel", {}, blank<fx::Parallel>, {}, Holds::branches},
    {"oversample", {}, blank<Oversample>, oversample_settings, Holds::steps},
    {"loudness", {}, blank<Loudness>, loudness_settings},
    {"resample", "rate", blank<Resample>, resample_settings, Holds::nothing, true},
    {"convolve", {}, blank<fx::Convolve>, response_settings<fx::Convolve>, Holds::taps},
    {"cabinet", {}, blank<fx::Cabinet>, response_settings<fx::Cabinet>, Holds::taps},
    {"amp", {}, blank<Amp>, amp_settings, Holds::model},
    {"mel", {}, blank<fx::Mel>, mel_settings, Holds::nothing, true}};

constexpr std::size_t first_filter = 2;
constexpr auto last_kind = static_cast<std::size_t>(FilterKind::highpass1);
static_assert(std::is_same_v<std::variant_alternative_t<first_filter, fx::Step>, Filter> &&
              std::size(types) == std::variant_size_v<fx::Step> + last_kind);

template <class T>
const T& read_once(std::map<std::string, T>& known, const std::string& path,
                   const std::function<T(const std::string&)>& read) {
    if (const auto found = known.find(path); found != known.end()) return found->second;
    if (path.empty() || path.find('\0') != std::string::npos)
        throw ConfigError{in_quotes(path) + " is not the name of a file"};
    if (!read)
        throw ConfigError{"it names the file " + in_quotes(path) + ", but none may be read here"};
    return known.emplace(path, read(path)).first->second;
}

}  // namespace

void Setting::check(double value) const {
    if (type == Type::float32) value = static_cast<float>(value);
    const bool whole = type == Type::whole || type == Type::choice;
    if (value >= least && value <= most && (!whole || value == std::floor(value))) return;
    const auto shown = [&](double number) {
        return type == Type::choice ? number_text(number) : text(number);
    };
    throw ConfigError{std::string{name} + " is " + shown(value) + "; it must be " +
                      (whole ? "a whole number " : "") + "from " + shown(least) + " to " +
                      (most_in_words.empty() ? shown(most) : std::string{most_in_words})};
}

double Setting::choice(std::string_view text) const {
    const auto found = std::ranges::find(choices, text);
    if (found != choices.end()) return static_cast<double>(found - choices.begin());
    throw ConfigError{std::string{name} + " is " + in_quotes(text) + "; it must be one of " +
                      joined(choices, ", ")};
}

std::string Setting::text(double value) const {
    if (type == Type::choice) return std::string{choices[static_cast<std::size_t>(value)]};
    return type == Type::float32 ? number_text(static_cast<float>(value)) : number_text(value);
}

void Draft::give(const Setting& setting, double value) {
    if (!values.emplace(&setting, value).second)
        throw ConfigError{std::string{setting.name} + " is given twice"};
}

fx::Step StepType::make(Draft draft) const {
    if (needs_first && !draft.values.contains(settings.data()))
        throw ConfigError{"it needs a value for " + std::string{settings.front().name}};
    fx::Step step = blank(draft);
    for (const auto& [setting, value] : draft.values) {
        setting->check(value);
        setting->set(step, value);
    }
    return step;
}

std::span<const StepType> step_types() noexcept {
    return types;
}

const StepType& type_of(const fx::Step& step) {
    if (step.valueless_by_exception()) throw ConfigError{"it has no value"};
    const auto* filter = std::get_if<Filter>(&step);
    if (filter == nullptr)
        return types[step.index() + (step.index() > first_filter ? last_kind : 0)];
    const auto kind = static_cast<std::size_t>(filter->kind);
    if (kind <= last_kind) return types[first_filter + kind];
    throw ConfigError{
        "a filter's kind must be one of " +
        joined(step_types().subspan(first_filter, last_kind + 1), ", ", &StepType::name)};
}

const StepType& type_named(std::string_view name) {
    for (const StepType& type : types) {
        if (name == type.name || (!name.empty() && name == type.alias)) return type;
    }
    throw ConfigError{in_quotes(name) + " is not a step; the steps are " +
                      joined(types, ", ", &StepType::name)};
}

const Setting* find_setting(std::span<const Setting> settings, std::string_view name) noexcept {
    const auto found = std::ranges::find_if(settings, [&](const Setting& setting) {
        return name == setting.name || name == setting.name.substr(0, setting.name.find('_'));
    });
    return found == settings.end() ? nullptr : &*found;
}

const Setting& setting_named(std::span<const Setting> settings, std::string_view name) {
    if (const Setting* found = find_setting(settings, name)) return *found;
    throw ConfigError{"it has no setting " + in_quotes(name) +
                      (settings.empty() ? "" : ", only " + joined(settings, ", ", &Setting::name))};
}

const fx::Taps* taps_of(const fx::Step& step) noexcept {
    if (const auto* convolve = std::get_if<fx::Convolve>(&step)) return &convolve->taps;
    const auto* cabinet = std::get_if<fx::Cabinet>(&step);
    return cabinet ? &cabinet->taps : nullptr;
}

std::span<const ChainSpec> chains_of(const fx::Step& step) noexcept {
    if (const auto* gate = std::get_if<Gate>(&step)) return {&gate->around, 1};
    if (const auto* oversample = std::get_if<Oversample>(&step)) return {&oversample->chain, 1};
    if (const auto* parallel = std::get_if<fx::Parallel>(&step)) return parallel->branches;
    return {};
}

std::string matrix_text(const Matrix& matrix) {
    return joined(matrix, "/",
                  [](const auto& row) { return joined(row, ",", number_text<float>); });
}

void refuse_steps() {
    throw ConfigError{"a chain may have at most " + std::to_string(max_chain_steps) +
                      " steps, with those within others"};
}

void refuse_depth() {
    throw ConfigError{"steps may be nested to a depth of at most " +
                      std::to_string(max_chain_depth)};
}

void FileCache::read(Holds holds, const std::string& path, Draft& draft) {
    if (holds == Holds::taps) draft.taps = read_once(taps_, path, files_.taps);
    if (holds == Holds::model) draft.model = read_once(models_, path, files_.model);
}

}  // namespace sincline::detail::spec
