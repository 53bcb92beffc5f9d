// Quick division by a number that is known only at run time.
#pragma once

#include <cstdint>

namespace sincline::detail::cuda {

/// Divides by multiplying. It is exact while dividend times divisor is under 2^32.
class Divisor {
public:
    Divisor() = default;
    __device__ explicit Divisor(std::uint32_t divisor) : reciprocal_{~0U / divisor + 1} {}

    /// The divisor is at least 2.
    __device__ friend std::uint32_t operator/(std::uint32_t dividend, Divisor divisor) {
        return __umulhi(dividend, divisor.reciprocal_);
    }

private:
    std::uint32_t reciprocal_;
};

}  // namespace sincline::detail::cuda
