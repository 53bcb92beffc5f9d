// Has a loop compiled for wider vectors too, since x86-64's baseline has only two doubles in each.
// The function must be local to its file.
#pragma once

// It takes the loader's help, which only Linux gives.
#if defined(__x86_64__) && defined(__linux__)
#define SINCLINE_WIDE_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define SINCLINE_WIDE_VECTORS
#endif
