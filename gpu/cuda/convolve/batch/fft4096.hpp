// A twisted transform of 4,096 points in shared memory: three passes of 16, by 256 threads.
// Nothing here needs CUDA, so that the tests can run it a thread at a time on any machine.
#pragma once

#include <cmath>
#include <numbers>

#ifdef __CUDACC__
#define SINCLINE_TILE __host__ __device__ __forceinline__
#define SINCLINE_UNROLL _Pragma("unroll")
#define SINCLINE_ROLLED _Pragma("unroll 1")
#else
#define SINCLINE_TILE inline
#define SINCLINE_UNROLL
#define SINCLINE_ROLLED
#endif

namespace sincline::detail::cuda::fft4096 {

inline constexpr int size = 4096;
inline constexpr int threads = 256;

struct alignas(8) Complex {
    float re, im;
};

SINCLINE_TILE float multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

SINCLINE_TILE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
}

SINCLINE_TILE Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
}

/// a times b, or with `Inverse`, times its conjugate.
template <bool Inverse>
SINCLINE_TILE Complex turned(Complex a, Complex b) {
    const float im = Inverse ? -b.im : b.im;
    return {multiply_add(a.re, b.re, -a.im * im), multiply_add(a.re, im, a.im * b.re)};
}

/// exp(i pi k / 32), for k from 0 to 16.
SINCLINE_TILE Complex twist(int k) {
    constexpr float cosines[17] = {
        1.0F,         0.995184727F, 0.980785280F, 0.956940336F,  0.923879533F, 0.881921264F,
        0.831469612F, 0.773010453F, 0.707106781F, 0.634393284F,  0.555570233F, 0.471396737F,
        0.382683432F, 0.290284677F, 0.195090322F, 0.0980171403F, 0.0F};
    return {cosines[k], cosines[16 - k]};
}

/// exp(-2 pi i k / 16), for k from 0 to 11.
SINCLINE_TILE Complex root16(int k) {
    const Complex up = twist(k % 4 * 4);
    return k < 4   ? Complex{up.re, -up.im}
           : k < 8 ? Complex{-up.im, -up.re}
                   : Complex{-up.re, up.im};
}

template <bool Inverse>
SINCLINE_TILE void transform4(Complex& a, Complex& b, Complex& c, Complex& d) {
    const Complex even = a + c, odd = b + d, near = a - c, far = Inverse ? d - b : b - d;
    const Complex quarter{far.im, -far.re};
    a = even + odd;
    b = near + quarter;
    c = even - odd;
    d = near - quarter;
}

/// In natural order on both sides.
template <bool Inverse>
SINCLINE_TILE void transform16(Complex (&v)[16]) {
    Complex w[16];
    SINCLINE_UNROLL
    for (int n = 0; n < 4; ++n) {
        transform4<Inverse>(v[n], v[n + 4], v[n + 8], v[n + 12]);
        SINCLINE_UNROLL
        for (int k = 0; k < 4; ++k) {
            w[4 * n + k] = n * k == 0 ? v[n + 4 * k] : turned<Inverse>(v[n + 4 * k], root16(n * k));
        }
    }
    SINCLINE_UNROLL
    for (int k = 0; k < 4; ++k) transform4<Inverse>(w[k], w[k + 4], w[k + 8], w[k + 12]);
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) v[k] = w[k];
}

struct Twiddles {
    /// After the first pass, with the part of the twist that depends on the thread.
    Complex outer[16][threads];
    Complex inner[16][16];

    void fill() {
        const auto root = [](double turns) {
            const double angle = 2 * std::numbers::pi * turns;
            return Complex{static_cast<float>(std::cos(angle)),
                           static_cast<float>(std::sin(angle))};
        };
        for (int k = 0; k < 16; ++k) {
            for (int t = 0; t < threads; ++t) outer[k][t] = root(t * (0.25 - k) / size);
            for (int t = 0; t < 16; ++t) inner[k][t] = root(-t * k / 256.0);
        }
    }
};

/// Each pass runs along one axis. The padding gives each half warp 16 different pairs of banks.
using Cube = Complex[16][16][17];

// A block's barrier lies between the outer pass and the middle one. The middle and inner passes
// stay within half a warp, so a warp's barrier is enough between them.

/// v[j] is point 256 j + thread.
SINCLINE_TILE void forward_outer(Complex (&v)[16], Cube& cube, const Twiddles& twiddles,
                                 int thread) {
    SINCLINE_UNROLL
    for (int j = 1; j < 16; ++j) v[j] = turned<false>(v[j], twist(j));
    transform16<false>(v);
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) {
        cube[k][thread / 16][thread % 16] = turned<false>(v[k], twiddles.outer[k][thread]);
    }
}

template <bool Inverse>
SINCLINE_TILE void middle(Cube& cube, const Twiddles& twiddles, int thread) {
    Complex v[16];
    SINCLINE_UNROLL
    for (int j = 0; j < 16; ++j) v[j] = cube[thread / 16][j][thread % 16];
    if (!Inverse) transform16<false>(v);
    SINCLINE_UNROLL
    for (int k = 1; k < 16; ++k) v[k] = turned<Inverse>(v[k], twiddles.inner[k][thread % 16]);
    if (Inverse) transform16<true>(v);
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) cube[thread / 16][k][thread % 16] = v[k];
}

/// Gives this thread's bins, in no useful order.
SINCLINE_TILE void forward_bins(const Cube& cube, Complex (&v)[16], int thread) {
    SINCLINE_UNROLL
    for (int j = 0; j < 16; ++j) v[j] = cube[thread / 16][thread % 16][j];
    transform16<false>(v);
}

SINCLINE_TILE void inverse_bins(Complex (&v)[16], Cube& cube, int thread) {
    transform16<true>(v);
    SINCLINE_UNROLL
    for (int j = 0; j < 16; ++j) cube[thread / 16][thread % 16][j] = v[j];
}

/// The bins are left in whatever order makes the stores coalesce.
SINCLINE_TILE void forward_inner(const Cube& cube, Complex* spectrum, int thread) {
    Complex v[16];
    forward_bins(cube, v, thread);
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) spectrum[k * threads + thread] = v[k];
}

SINCLINE_TILE void inverse_inner(const Complex* spectrum, Cube& cube, int thread) {
    Complex v[16];
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) v[k] = spectrum[k * threads + thread];
    inverse_bins(v, cube, thread);
}

/// out[j] is the imaginary part of point 256 j + thread, times `size`.
SINCLINE_TILE void inverse_outer(const Cube& cube, const Twiddles& twiddles, float (&out)[16],
                                 int thread) {
    Complex v[16];
    SINCLINE_UNROLL
    for (int k = 0; k < 16; ++k) {
        v[k] = turned<true>(cube[k][thread / 16][thread % 16], twiddles.outer[k][thread]);
    }
    transform16<true>(v);
    SINCLINE_UNROLL
    for (int j = 0; j < 16; ++j) out[j] = turned<true>(v[j], twist(j)).im;
}

}  // namespace sincline::detail::cuda::fft4096
