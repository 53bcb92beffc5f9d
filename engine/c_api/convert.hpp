// The handles that several parts of the C interface share, and its values in C++ terms.
// The to_...() calls are [control], and throw ConfigError, unless they are noexcept.
#pragma once

#include <sincline/array.hpp>
#include <sincline/batch_chain.hpp>
#include <sincline/engine.hpp>

#include <optional>
#include <vector>

#include "engine/c_api/boundary.hpp"

struct sincline_processor {
    sincline::Processor self;
};

struct sincline_amp_model {
    sincline::AmpModel self;
};

struct sincline_batch_chain {
    sincline::BatchChain self;
};

struct sincline_engine {
    sincline::Engine self;
};

struct sincline_array {
    sincline::Array self;
};

namespace sincline::detail::c_api {

[[nodiscard]] Backend to_backend(sincline_backend backend);
[[nodiscard]] Quality to_quality(sincline_quality quality);
[[nodiscard]] Phase to_phase(sincline_phase phase);
[[nodiscard]] ResampleSpec to_spec(const sincline_spec* spec);
[[nodiscard]] ArrayView to_view(const sincline_array_view& view);
[[nodiscard]] std::vector<Processor> to_chain(sincline_processor* const* chain, std::size_t count);

// These give nothing for the default.
[[nodiscard]] std::optional<SampleType> to_type(sincline_type type);
[[nodiscard]] std::optional<Location> to_location(sincline_location location);
[[nodiscard]] std::optional<Buffer> to_buffer(void* data, std::size_t bytes) noexcept;

/// An impossible view becomes one that every stream refuses as Status::invalid_view.
[[nodiscard]] ConstAudioView to_view(const sincline_input* in) noexcept;
[[nodiscard]] AudioView to_view(const sincline_output* out) noexcept;

/// Leaves the C++ default in `setting` if the caller left zero.
template <class T>
void set_if_given(T& setting, T value) noexcept {
    if (value != 0) setting = value;
}

/// The same, where SINCLINE_NONE asks for zero itself.
inline void set_if_given_or_none(double& setting, double value) noexcept {
    set_if_given(setting, value);
    if (value == SINCLINE_NONE) setting = 0;
}

[[nodiscard]] constexpr sincline_status to_c(Status status) noexcept {
    return static_cast<sincline_status>(status);
}

[[nodiscard]] constexpr sincline_backend to_c(Backend backend) noexcept {
    return static_cast<sincline_backend>(backend);
}

[[nodiscard]] constexpr sincline_type to_c(SampleType type) noexcept {
    return static_cast<sincline_type>(type) + 1;
}

[[nodiscard]] constexpr sincline_guarantee to_c(Guarantee guarantee) noexcept {
    return guarantee == Guarantee::exact ? SINCLINE_GUARANTEE_EXACT : SINCLINE_GUARANTEE_FADE;
}

[[nodiscard]] sincline_engine_stats to_c(const EngineStats& stats) noexcept;

/// [audio] Makes a call that returns Progress, if there is a handle to make it on.
template <class Handle, class Call>
sincline_status advance(Handle* handle, sincline_progress* progress, Call call) noexcept {
    const Progress step = handle ? call(handle->self) : Progress{};
    if (progress) *progress = {step.consumed, step.produced};
    return handle ? to_c(step.status) : SINCLINE_INVALID_ARGUMENT;
}

/// [any]
template <class Handle>
sincline_status set_parameter(Handle* handle, int processor, int parameter, float value,
                              sincline_frames frame, sincline_frames glide_frames) noexcept {
    const auto given = [](Frames frames) {
        return frames == SINCLINE_UNTIMED ? std::nullopt : std::optional{frames};
    };
    if (handle == nullptr) return SINCLINE_INVALID_ARGUMENT;
    return to_c(handle->self.set_parameter(
        {processor, parameter, value, given(frame), given(glide_frames)}));
}

}  // namespace sincline::detail::c_api
