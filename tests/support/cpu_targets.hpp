// For tests of code that runs only on the CPU.
#pragma once

#include "tests/support/backends.hpp"

namespace sincline::test {

/// Each instruction set that this CPU has.
[[nodiscard]] inline std::vector<Target> cpu_targets() {
    std::vector<Target> targets = kernel_targets();
    std::erase_if(targets, [](const Target& target) { return target.backend != Backend::cpu; });
    return targets;
}

}  // namespace sincline::test
