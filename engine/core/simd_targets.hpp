// Include before Highway: it sets the instruction sets that our kernels are built for.
#pragma once

// The kernels keep arrays of vectors, which need a size known at compile time. SSSE3 without
// SSE4 is too rare to be worth its code.
#define HWY_DISABLED_TARGETS                                                 \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | \
     SINCLINE_SKIPPED_TARGETS)

// For builds that gain nothing from running one kernel at several widths.
#ifndef SINCLINE_SKIPPED_TARGETS
#define SINCLINE_SKIPPED_TARGETS 0
#endif
