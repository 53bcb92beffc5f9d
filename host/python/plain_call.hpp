// A batch of one PlainArray on the CPU. Whatever is unusual or wrong gives None, and so is left to
// the general way, which explains it.
#pragma once

#include <sincline/batch.hpp>

#include <nanobind/stl/optional.h>

#include <tuple>

#include "host/python/plain_array.hpp"

namespace sincline::python {

/// As in 7.1. No array with so few rows is taken for (frames, channels).
inline constexpr int usual_channels = 8;

/// Has run(options) fill a new array with its results, without the GIL.
template <class Run>
void run_into(const PlainArray& made, bool interleaved, Run run) {
    BatchOptions options;
    options.type = made.rows().type;
    options.location = Location{};
    options.interleaved = interleaved;
    options.buffer = made.buffer();
    const Interruptible released;
    std::ignore = run(options);
}

class PlainCall {
public:
    PlainCall(nb::handle audio, std::optional<int> axis) noexcept
        : channels_last_{axis == 0 || axis == -2}, input_{audio, channels_last_} {
        usable_ = input_.axes() > 0 && (axis ? -input_.axes() <= *axis && *axis < input_.axes()
                                             : input_.rows().rows <= usual_channels);
    }

    /// Gives what make(input) does.
    template <class Make>
    [[nodiscard]] nb::object attempt(Make make) const {
        try {
            return usable_ ? make(input_.rows()) : nb::none();
        } catch (const ConfigError&) {
            return nb::none();
        }
    }

    /// The type of a result that could clip as integers.
    [[nodiscard]] SampleType float_type() const noexcept {
        return input_.holds(SampleType::float64) ? SampleType::float64 : SampleType::float32;
    }

    /// A new array, which run(options) fills without the GIL.
    template <class Run>
    [[nodiscard]] nb::object result(SampleType type, std::int64_t rows, Frames frames,
                                    Run run) const {
        const bool interleaved = channels_last_ && input_.axes() == 2;
        const PlainArray made{type, rows, frames, input_.axes() == 1 && rows == 1, interleaved};
        run_into(made, interleaved, run);
        return made.object();
    }

private:
    bool channels_last_;
    PlainArray input_;
    bool usable_ = false;
};

}  // namespace sincline::python
