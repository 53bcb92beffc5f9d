#include "engine/processors/resample/block_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "engine/core/recent_cache.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {
namespace {

/// The Fourier transform of a function of time, from 0 to 1 cycle a frame.
class Spectrum {
public:
    /// The function is zero outside (-lead, trail), and all but silent past 4 cycles a frame.
    template <class Function>
    Spectrum(const Function& function, double lead, double trail)
        : length_{lead + trail},
          // Padded until a Curve through the bins errs by less than -190 dB.
          frames_{static_cast<int>(std::bit_ceil(static_cast<unsigned>(20 * length_ + 600)))} {
        constexpr int density = 8;
        const int size = frames_ * density;
        const RealFft<double> fft{size};
        std::vector<double> samples(size), scratch(size), re(fft.bins()), im(fft.bins());
        for (auto i = static_cast<int>(-lead * density); i < trail * density; ++i) {
            samples[(i + size) % size] = function(static_cast<double>(i) / density) / density;
        }
        fft.forward(samples.data(), {re.data(), im.data()}, scratch.data());
        for (int k = -spare - Curve::margin; k <= frames_ + spare + Curve::margin; ++k) {
            re_.push_back(re[std::abs(k)]);
            im_.push_back(k < 0 ? -im[-k] : im[k]);
        }
    }

    [[nodiscard]] double length() const { return length_; }
    [[nodiscard]] double re(double cycles) const { return at(re_, cycles); }
    [[nodiscard]] double im(double cycles) const { return at(im_, cycles); }

private:
    static constexpr int spare = 1;  // bins at each end, since a Curve is zero at its own

    [[nodiscard]] double at(const std::vector<double>& points, double cycles) const {
        constexpr double bin = 1.0 / Curve::density;
        const Curve curve{points.data(), spare * bin, (frames_ + spare) * bin};
        return curve(cycles * frames_ * bin);
    }

    double length_;
    int frames_;
    std::vector<double> re_, im_;
};

/// The decimator's and the interpolator's kernel: the "exponential of a semicircle" of non-uniform
/// FFTs. Up to a quarter of a cycle a frame it droops by 9 dB, and its images stay below
/// -133 dB in float and -200 dB in double.
template <class T>
double gridding_kernel(double time) {
    constexpr double half = gridding_taps<T> / 2.0, steepness = 4.5 * half;
    const double edge = time / half;
    return std::exp(steepness * (std::sqrt(std::max(1 - edge * edge, 0.0)) - 1));
}

/// Each piece is the polynomial through the kernel at its Chebyshev nodes.
template <class T>
InterpolatorTable<T> make_interpolator() {
    using Table = InterpolatorTable<T>;
    constexpr int terms = Table::terms, taps = gridding_taps<T>;
    double nodes[terms];
    for (int i = 0; i < terms; ++i)
        nodes[i] = (1 - std::cos(std::numbers::pi * (i + 0.5) / terms)) / 2;
    Table table{};
    for (int piece = 0; piece < Table::pieces; ++piece) {
        for (int tap = 0; tap < taps; ++tap) {
            double c[terms];
            for (int i = 0; i < terms; ++i) {
                c[i] = gridding_kernel<T>((piece + nodes[i]) / Table::pieces + Table::before - tap);
            }
            // Newton's divided differences, and then their expansion in powers.
            for (int order = 1; order < terms; ++order) {
                for (int i = terms - 1; i >= order; --i) {
                    c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
                }
            }
            for (int order = terms - 2; order >= 0; --order) {
                for (int i = order; i < terms - 1; ++i) c[i] -= nodes[order] * c[i + 1];
            }
            for (int i = 0; i < terms; ++i) {
                table.weights[(piece * terms + i) * taps + tap] = static_cast<T>(c[i]);
            }
        }
    }
    return table;
}

template <class T>
Aligned<T> make_decimator(int factor) {
    const int taps = gridding_taps<T> * factor;
    Aligned<T> weights(taps);
    for (int i = 0; i < taps; ++i) {
        weights.data()[i] = static_cast<T>(gridding_kernel<T>((i - 0.5 * taps) / factor) / factor);
    }
    return weights;
}

std::shared_ptr<const Spectrum> preset_response(Quality quality, Phase phase) {
    static constinit RecentCache<std::pair<Quality, Phase>, Spectrum, 6> cache;
    return cache.get({quality, phase}, [&] {
        const Prototype& prototype = Prototype::of(quality, phase);
        return Spectrum{prototype, prototype.lead(), prototype.trail()};
    });
}

template <class T>
std::shared_ptr<const Spectrum> gridding_response() {
    static constinit RecentCache<int, Spectrum, 1> cache;
    constexpr double half = gridding_taps<T> / 2.0;
    return cache.get(0, [&] { return Spectrum{gridding_kernel<T>, half, half}; });
}

/// The preset's response, less the droop of the short stages.
template <class T>
void fill_gains(BlockPlan<T>& plan) {
    constexpr double sidelobes = 12;
    const BlockShape& shape = plan.shape;
    const auto preset = preset_response(shape.quality, shape.phase);
    const auto droop = shape.interpolated ? gridding_response<T>() : nullptr;
    const double lower_size = shape.band * shape.in_size;
    const auto whole_vectors = [](double bins) {
        return static_cast<int>(bins / fft_size_unit) * fft_size_unit;
    };
    plan.bins = whole_vectors(lower_size / 2);
    plan.spill = whole_vectors(lower_size * (0.5 + sidelobes / preset->length()) - plan.bins);
    // In a short block, rounding down could leave it short of the Nyquist frequency.
    plan.spill = std::max(plan.spill, 2 * fft_size_unit);
    const int centre = plan.bins + plan.spill;
    plan.gains_re = Aligned<T>(2 * centre + 1);
    if (shape.phase == Phase::minimum) plan.gains_im = Aligned<T>(2 * centre + 1);
    T *const re = plan.gains_re.data(), *const im = plan.gains_im.data();
    for (int k = 0; k <= centre; ++k) {
        const double bin = k, cycles = bin / lower_size;
        double divisor = shape.in_size;
        if (shape.interpolated) divisor *= droop->re(bin / shape.out_size);
        if (shape.decimation > 1) divisor *= droop->re(bin / shape.in_size);
        re[centre - k] = re[centre + k] = static_cast<T>(preset->re(cycles) / divisor);
        if (shape.phase == Phase::linear) continue;
        im[centre + k] = static_cast<T>(preset->im(cycles) / divisor);
        im[centre - k] = -im[centre + k];
    }
}

/// A transform is laid out for one instruction set, and tests try each in turn.
template <class T, class Key>
using ForKernels = std::pair<const ClipKernels<T>*, Key>;

template <class T>
std::shared_ptr<const Fft<T>> shared_fft(int size) {
    static constinit RecentCache<ForKernels<T, int>, Fft<T>, 48> cache;
    return cache.get({&clip_kernels<T>(), size}, [&] { return Fft<T>{size}; });
}

template <class T>
BlockPlan<T> make_plan(const BlockShape& shape) {
    static constinit RecentCache<int, InterpolatorTable<T>, 1> interpolator;
    BlockPlan<T> plan;
    plan.shape = shape;
    plan.forward = shared_fft<T>(shape.in_size);
    plan.inverse = shared_fft<T>(shape.out_size);
    fill_gains(plan);
    if (shape.decimation > 1) plan.decimator = make_decimator<T>(shape.decimation);
    if (shape.interpolated) plan.interpolator = interpolator.get(0, make_interpolator<T>);
    return plan;
}

}  // namespace

template <class T>
std::shared_ptr<const BlockPlan<T>> BlockPlan<T>::of(const BlockShape& shape) {
    static constinit RecentCache<ForKernels<T, BlockShape>, BlockPlan, 32> cache;
    // Short clips have many more shapes, each of a few KB.
    static constinit RecentCache<ForKernels<T, BlockShape>, BlockPlan, 96> small_cache;
    const auto from = [&](auto& kept) {
        return kept.get({&clip_kernels<T>(), shape}, [&] { return make_plan<T>(shape); });
    };
    return std::max(shape.in_size, shape.out_size) < 2048 ? from(small_cache) : from(cache);
}

template struct BlockPlan<float>;
template struct BlockPlan<double>;

}  // namespace sincline::detail
