#include "compat/samplerate/sinc_filter.hpp"

#include <algorithm>

#include "engine/processors/resample/cpu_kernel.hpp"

namespace sincline::samplerate {
namespace {

using detail::Ring;

// This many channels share the work of finding an output's taps.
constexpr int group = 4;

constexpr Frames largest_inverse = 8192;

// A run fades between the filters of its two ends, which stands for the filters between them only
// while those are close.
constexpr double widest_fade = 1e-3;

detail::Tick tick_at(Frames origin, double time, double scale) noexcept {
    const auto fixed = static_cast<std::int64_t>(time * 0x1p32);
    return {origin + (fixed >> 32), static_cast<std::uint32_t>(fixed), static_cast<float>(scale)};
}

template <class T>
Ring channels_of(Ring ring, int first, int count) noexcept {
    ring.data = ring.channel<T>(first);
    ring.channels = count;
    return ring;
}

AudioView channels_of(AudioView view, int first, int count) noexcept {
    return AudioView::strided(view.channel<float>(first), count, view.frames(), 1,
                              view.frame_stride());
}

}  // namespace

template <class T>
SincFilter<T>::SincFilter(const Design<T>& design, int channels)
    : design_{design},
      channels_{channels},
      ticks_(most_outputs),
      oversampled_{detail::ring_shape(std::min(channels, group), largest_inverse, design.type)},
      output_{detail::ring_shape(std::min(channels, group), most_outputs, SampleType::float32)} {
    // The spare lanes hold the last bin, and keep the arrays out of each other's cache sets.
    constexpr std::size_t whole = Design<T>::largest_fft + 5 * detail::max_lanes;
    constexpr std::size_t half = Design<T>::largest_fft / 2 + 5 * detail::max_lanes;
    constexpr std::size_t inverse_half = largest_inverse / 2 + 5 * detail::max_lanes;
    memory_ = detail::HostMemory{2 * (whole + half + inverse_half) * sizeof(T) +
                                 oversampled_.bytes() + output_.bytes()};
    samples_ = memory_.as<T>();
    scratch_ = samples_ + whole;
    spectrum_ = {scratch_ + whole, scratch_ + whole + half};
    filtered_ = {spectrum_.im + half, spectrum_.im + half + inverse_half};
    oversampled_.data = filtered_.im + inverse_half;
    output_.data = oversampled_.channel<T>(oversampled_.channels);
}

template <class T>
void SincFilter<T>::compute(const Source& source, std::span<const Instant> instants, AudioView out,
                            double& width) noexcept {
    for (Frames done = 0; done < std::ssize(instants);) {
        const Run run = plan(source, instants.subspan(done), width);
        const AudioView part = out.slice(done, std::ssize(run.instants));
        run.forward ? transform(source, run, part) : sum_directly(source, run, part);
        width = run.to;
        done += part.frames();
    }
}

template <class T>
auto SincFilter<T>::plan(const Source& source, std::span<const Instant> instants,
                         double width) const noexcept -> Run {
    const Instant first = instants.front();
    const auto keep_while = [&](auto holds) {
        instants = {instants.begin(), std::ranges::partition_point(instants, holds)};
    };
    keep_while([&](Instant i) { return std::abs(i.scale / first.scale - 1) <= widest_fade; });

    // A filter that is near enough is kept, so a drifting ratio needs no fades.
    const auto follow = [&](double held, double wanted) {
        return std::abs(held / wanted - 1) <= design_.slack() ? held : wanted;
    };
    const double from = follow(width, first.scale);
    const Frames margin = design_.reach(std::min(first.scale, instants.back().scale));
    const Frames taps = 2 * margin;

    // Larger transforms waste less on their margins, but leave the cache.
    const Frames largest = std::min<Frames>(std::max<Frames>(6 * taps, 2048), design_.largest_fft);
    const auto most_span = static_cast<double>(largest - taps - 2);
    if (most_span < 1) return {instants, {}, from, instants.back().scale};
    const double span = instants.back().time - first.time;
    const double even_span = span / (std::floor(span / most_span) + 1);
    keep_while([&](Instant i) { return i.time - first.time <= even_span; });

    const Instant last = instants.back();
    const double to = follow(from, last.scale);
    const detail::FrameRange input{source.origin + static_cast<Frames>(first.time) - margin + 1,
                                   source.origin + static_cast<Frames>(last.time) + margin + 1};
    const auto& forward = design_.fft(input.size());
    const auto& inverse = design_.fft(std::lrint(2 * forward.size() * std::max(from, to)));

    // A direct tap takes about as long as one and a half points of a transform.
    const Frames points = forward.size() + inverse.size() * (from == to ? 1 : 2);
    const Frames direct_taps = std::ssize(instants) * taps * ((channels_ + group - 1) / group);
    if (3 * direct_taps < 2 * points * channels_) return {instants, {}, from, last.scale};
    return {instants, input, from, to, &forward, &inverse};
}

template <class T>
void SincFilter<T>::sum_directly(const Source& source, const Run& run, AudioView out) noexcept {
    // The filter reaches a little further than the lookahead.
    silence(source.history, {source.end, source.end + overhang});
    std::ranges::transform(run.instants, ticks_.begin(),
                           [&](Instant i) { return tick_at(source.origin, i.time, i.scale); });
    for (int first = 0; first < channels_; first += group) {
        const int count = std::min(group, channels_ - first);
        apply(design_.stretching(), channels_of<T>(source.history, first, count),
              channels_of(out, first, count));
    }
}

template <class T>
void SincFilter<T>::transform(const Source& source, const Run& run, AudioView out) noexcept {
    const int size = run.forward->size(), points = run.inverse->size();
    const double density = static_cast<double>(points) / size;
    const auto lead = static_cast<double>(source.origin - run.input.begin);
    const auto place = [=](Instant i) { return (i.time + lead) * density; };
    std::ranges::transform(run.instants, ticks_.begin(),
                           [=](Instant i) { return tick_at(0, place(i), 1); });

    const Frames known = std::min(run.input.end, source.end) - run.input.begin;
    for (int first = 0; first < channels_; first += group) {
        const int count = std::min(group, channels_ - first);
        for (int c = 0; c < count; ++c) {
            read(channels_of<T>(source.history, first + c, 1), run.input.begin,
                 AudioView::interleaved(samples_, 1, known));
            std::fill(samples_ + known, samples_ + size, T{0});
            run.forward->forward(samples_, spectrum_, scratch_);
            T* result = oversampled_.channel<T>(c);
            low_pass(run, run.from, result);
            if (run.from == run.to) continue;

            low_pass(run, run.to, samples_);
            const double begin = place(run.instants.front()), end = place(run.instants.back());
            const auto start = static_cast<T>(begin), slope = static_cast<T>(1 / (end - begin));
            const auto reach = static_cast<int>(design_.bridge().lookahead);
            for (int i = static_cast<int>(begin) - reach; i <= static_cast<int>(end) + reach; ++i) {
                result[i] += (static_cast<T>(i) - start) * slope * (samples_[i] - result[i]);
            }
        }
        apply(design_.bridge(), channels_of<T>(oversampled_, 0, count),
              channels_of(out, first, count));
    }
}

template <class T>
void SincFilter<T>::low_pass(const Run& run, double scale, T* result) noexcept {
    const int size = run.forward->size();
    const double nyquist = size * scale / 2;  // the lower one, in bins
    const auto pass = static_cast<int>(design_.pass_edge() * nyquist) + 1;
    const int stop = std::min(static_cast<int>(design_.stop_edge() * nyquist) + 1, size / 2);
    const double unit = 1.0 / size, spacing = 1 / nyquist;
    const detail::Split<T> in = spectrum_, out = filtered_;
    const auto flat = [gain = static_cast<T>(unit)](T value) { return value * gain; };
    std::transform(in.re, in.re + pass, out.re, flat);
    std::transform(in.im, in.im + pass, out.im, flat);
    for (int bin = pass; bin < stop; ++bin) {
        const auto gain = static_cast<T>(design_.gain(bin * spacing) * unit);
        out.re[bin] = in.re[bin] * gain;
        out.im[bin] = in.im[bin] * gain;
    }
    std::fill(out.re + stop, out.re + run.inverse->bins(), T{0});
    std::fill(out.im + stop, out.im + run.inverse->bins(), T{0});
    run.inverse->inverse(out, result, scratch_);
}

template <class T>
void SincFilter<T>::apply(const detail::Table& table, const Ring& history, AudioView out) noexcept {
    detail::ResampleJob job{.io = {.fresh = {},
                                   .fresh_range = {},
                                   .history = history,
                                   .output = channels_of<float>(output_, 0, history.channels),
                                   .output_range = {0, out.frames()},
                                   .ticks = {ticks_.data(), most_outputs - 1}},
                            .filter = table.filter,
                            .window_begin = table.lookahead + 1 - table.filter.taps};
    job.filter.rows = table.memory.data();
    resample_on_cpu(job);
    read(job.io.output, 0, out);
}

template class SincFilter<float>;
template class SincFilter<double>;

}  // namespace sincline::samplerate
