// A filter's coefficients and state in C++, for the host and for CUDA.
#pragma once

#include <sincline/effect_specs.hpp>

#include <cmath>

#include "engine/core/samples.hpp"

#ifdef __CUDACC__
#define FILTER_FUNCTION __host__ __device__ inline
#else
#define FILTER_FUNCTION inline
#endif
#define FILTER_MAD fma

namespace sincline::detail::filter {

using real = double;
using std::fma;

#include "engine/processors/filter/section.h"
#include "engine/processors/filter/state.h"
// It builds on those.
#include "engine/processors/filter/float_steps.h"

static_assert(section_highpass1 == static_cast<int>(FilterKind::highpass1));

/// The parameters, as kernels take them. Those that a kind lacks are 0.
struct Values {
    /// From the spec's `hz`. A float would not hold the logarithm of that itself exactly enough for
    /// a high Q.
    float octaves = 0;
    float q = 0, db = 0;

    friend bool operator==(const Values&, const Values&) = default;
};

/// What no parameter changes.
struct Design {
    double cycles;  ///< The spec's `hz`, over the rate.
    int kind;
    int parameters;

    [[nodiscard]] FILTER_FUNCTION Section section(Values values) const {
        return section_of(kind, prewarped(cycles, values.octaves), values.q,
                          parameters > 2 ? root_of_gain(values.db) : 1);
    }
};

/// One frame.
FILTER_FUNCTION double step(const Section& section, double& band, double& low, double x) {
    const double y = section.from_input * x + section.from_band * band + section.from_low * low;
    const double e = x - low;
    low = (low + section.low_band * band) + section.low_input * e;
    band = (band + section.band_band * band) + section.band_input * e;
    return y;
}

}  // namespace sincline::detail::filter
