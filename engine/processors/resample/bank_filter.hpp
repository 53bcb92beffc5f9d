// A resampler's table, as a bank carries it to the kernels.
#pragma once

#include "engine/processors/resample/job.hpp"
#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail {

static_assert(sizeof(FilterTable) == sizeof(BankFilter::descriptor));

/// It has no taps if the rates are equal.
[[nodiscard]] constexpr const FilterTable& table_of(const BankFilter& filter) noexcept {
    const void* const descriptor = filter.descriptor;
    return *static_cast<const FilterTable*>(descriptor);
}

}  // namespace sincline::detail
