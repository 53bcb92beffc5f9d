#include "engine/processors/convolve/live_cpu.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/prefetch.hpp"
#include "engine/core/simd_targets.hpp"
#include "engine/processors/convolve/live_layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/convolve/live_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/processors/convolve/direct_taps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::live::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using detail::HWY_NAMESPACE::add_spaced_taps;

using Tag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Tag>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag{}));

/// Calls sum(first, end, low, high) to get the two halves of Size values. Thousands of terms in one
/// float sum would lose precision, so runs of them are added in double.
template <int Size, class Sum>
HWY_INLINE void sum_in_runs(const Term* term, const Term* end, float* low, float* high, Sum sum) {
    constexpr std::ptrdiff_t run = 128;
    if (HWY_LIKELY(end - term <= run)) return sum(term, end, low, high);
    double totals[Size] = {};
    for (; term < end; term += std::min(end - term, run)) {
        HWY_ALIGN float sums[Size];
        sum(term, term + std::min(end - term, run), sums, sums + Size / 2);
        for (int i = 0; i < Size; ++i) totals[i] += sums[i];
    }
    for (int i = 0; i < Size / 2; ++i) {
        low[i] = static_cast<float>(totals[i]);
        high[i] = static_cast<float>(totals[Size / 2 + i]);
    }
}

void read_input(const Input& input, int channel, Frames first, Frames count, float* to) {
    const Ring& ring = input.ring;
    Frames done = std::clamp<Frames>(input.silence - first, 0, count);
    std::fill_n(to, done, 0.0F);
    while (done < count) {
        const std::uint32_t slot = ring.slot(first + done);
        const Frames run = std::min(count - done, ring.capacity() - slot);
        std::memcpy(to + done, ring.channel<float>(channel) + slot, run * sizeof(float));
        done += run;
    }
}

void transform(const Fft<float>& fft, const float* twist, float* samples, float* pieces,
               std::size_t stride) {
    const Tag d;
    const int size = fft.size();
    const Split<float> twisted{samples, samples + size}, bins = twisted + 2 * size;
    for (int n = 0; n < size; n += lanes) {
        const auto re = hn::Load(d, twisted.re + n), im = hn::Load(d, twisted.im + n);
        const auto cos = hn::Load(d, twist + n), sin = hn::Load(d, twist + size + n);
        hn::Store(hn::NegMulAdd(im, sin, hn::Mul(re, cos)), d, twisted.re + n);
        hn::Store(hn::MulAdd(im, cos, hn::Mul(re, sin)), d, twisted.im + n);
    }
    fft.forward(twisted, bins);
    for (int first = 0; first < size; first += piece_bins, pieces += stride) {
        for (int n = 0; n < piece_bins; n += lanes) {
            hn::Store(hn::Load(d, bins.re + first + n), d, pieces + n);
            hn::Store(hn::Load(d, bins.im + first + n), d, pieces + piece_bins + n);
        }
    }
}

/// One piece of the sum of some terms.
HWY_INLINE void sum_terms(const Multiply& task, std::uint32_t piece, bool first_reader,
                          const Term* term, const Term* end, float* sum_re, float* sum_im) {
    const Tag d;
    constexpr int vectors = piece_bins / lanes;
    const float* weights =
        task.weights.values + std::size_t{piece} * task.weights.indices * piece_floats;
    const float* spectra = task.spectra.at(piece, 0, 0);
    const std::size_t piece_bytes =
        sizeof(float) * piece_floats * task.spectra.inputs * task.spectra.slots;
    Vector re[vectors], im[vectors];
    for (int v = 0; v < vectors; ++v) re[v] = im[v] = hn::Zero(d);
    for (; term < end; ++term) {
        if (term->age >= task.ages) continue;
        const float* h = weights + std::size_t{term->index} * piece_floats;
        const float* x =
            spectra +
            (std::size_t{term->input} * task.spectra.slots + task.slot(term->age)) * piece_floats;
        for (int line = 0; line < piece_floats; line += 16) prefetch_ahead(h + line);
        for (int line = 0; first_reader && line < piece_floats; line += 16)
            prefetch_ahead(x + line, piece_bytes);
        HWY_UNROLL(8)
        for (int v = 0; v < vectors; ++v) {
            const auto hr = hn::Load(d, h + v * lanes),
                       hi = hn::Load(d, h + piece_bins + v * lanes);
            const auto xr = hn::Load(d, x + v * lanes),
                       xi = hn::Load(d, x + piece_bins + v * lanes);
            re[v] = hn::NegMulAdd(hi, xi, hn::MulAdd(hr, xr, re[v]));
            im[v] = hn::MulAdd(hi, xr, hn::MulAdd(hr, xi, im[v]));
        }
    }
    for (int v = 0; v < vectors; ++v) {
        hn::Store(re[v], d, sum_re + v * lanes);
        hn::Store(im[v], d, sum_im + v * lanes);
    }
}

constexpr int pass_frames = std::min(unit, 8 * lanes);

/// Adds one path's direct taps to a pass of frames. `x` is the first frame's newest input.
HWY_INLINE void add_taps(const float* taps, int count, const float* x, float* totals) {
    const Tag d;
    constexpr int vectors = pass_frames / lanes, together = 4;
    Vector sums[vectors];
    for (Vector& sum : sums) sum = hn::Zero(d);
    for (int first = 0; first < count; first += together * lanes) {
        HWY_UNROLL(1)
        for (int tap = first; tap < first + lanes; ++tap)
            add_spaced_taps<together>(d, taps + tap, x - tap, sums);
    }
    for (int v = 0; v < vectors; ++v) {
        hn::Store(hn::Add(sums[v], hn::Load(d, totals + v * lanes)), d, totals + v * lanes);
    }
}

void store(const Output& task, std::uint32_t output, const float* first, const float* second) {
    const Tag d;
    const Ring& ring = task.ring;
    std::uint32_t frame = 0;
    if (task.response_count == 1 && ring.type == SampleType::float32 &&
        ring.slot(task.position) + task.frames <= ring.capacity()) {
        float* to = ring.channel<float>(static_cast<int>(output)) + ring.slot(task.position);
        for (; frame + lanes <= task.frames; frame += lanes) {
            const auto values = hn::Load(d, first + frame);
            hn::StoreU(hn::IfThenElseZero(hn::Le(hn::Abs(values), hn::Set(d, max_sample)), values),
                       d, to + frame);
        }
    }
    for (; frame < task.frames; ++frame) task.store(output, frame, first[frame], second[frame]);
}

class CpuTasks final : public Tasks {
public:
    explicit CpuTasks(const Job& job) : layout_{job.layout()}, scratch_{job.memory()} {}

    void add(const Forward& task) override {
        const Spectra& spectra = task.spectra;
        const Frames size = task.size;
        for (std::uint32_t item = 0; item < task.items(); ++item) {
            const std::uint32_t input = task.first_input + item % task.inputs,
                                block = item / task.inputs;
            read_input(task.input, static_cast<int>(input), (task.first_block + block - 1) * size,
                       2 * size, scratch_);
            transform(fft_of(task.size), task.twist, scratch_,
                      spectra.at(0, input, (task.first_slot + block) % spectra.slots),
                      spectra.at(1, 0, 0) - spectra.values);
        }
    }

    void add(const Multiply& given) override {
        const Multiply task = given;  // which no store can then be feared to change
        std::uint32_t piece = task.first_item / task.outputs,
                      output = task.first_item % task.outputs;
        for (std::uint32_t item = 0; item < task.count; ++item, ++output) {
            if (output == task.outputs) output = 0, ++piece;
            const Term* term = task.weights.terms + task.weights.rows[output];
            const Term* const end = task.weights.terms + task.weights.rows[output + 1];
            float* re = task.sums + std::size_t{2} * task.size * output + piece * piece_bins;
            sum_in_runs<piece_floats>(
                term, end, re, re + task.size,
                [&](const Term* from, const Term* to, float* low, float* high)
                    HWY_ATTR { sum_terms(task, piece, output == 0, from, to, low, high); });
        }
    }

    void add(const Inverse& task) override {
        const Tag d;
        const std::size_t size = task.size;
        for (std::size_t output = task.first_output; output < task.first_output + task.outputs;
             ++output) {
            const float* sums = task.sums + 2 * size * output;
            float* results = task.results + 2 * size * output;
            fft_of(task.size).inverse({sums, sums + size}, {scratch_, scratch_ + size});
            for (std::size_t n = 0; n < size; n += lanes) {
                const auto im =
                    hn::Mul(hn::Load(d, scratch_ + size + n), hn::Load(d, task.twist + n));
                hn::Store(hn::NegMulAdd(hn::Load(d, scratch_ + n),
                                        hn::Load(d, task.twist + size + n), im),
                          d, results + n);
            }
        }
    }

    void add(const Output& task) override {
        for (int input = 0; input < layout_.inputs; ++input) {
            read_input(task.input, input, task.newest + 1 - unit, unit - 1 + task.frames,
                       scratch_ + input * 2 * unit + 1);
        }
        for (std::uint32_t output = 0; output < task.items(); ++output) {
            HWY_ALIGN float values[2][unit];
            for (std::uint32_t i = 0; i < task.response_count; ++i)
                sum_response(task.responses[i], output, task.frames, values[i]);
            store(task, output, values[0], values[task.response_count - 1]);
        }
    }

private:
    [[nodiscard]] const Fft<float>& fft_of(std::uint32_t size) const {
        return std::ranges::find(layout_.levels, static_cast<int>(size), &Level::size)->fft;
    }

    void sum_response(const ActiveResponse& response, std::uint32_t output, std::uint32_t frames,
                      float* values) const {
        const Weights& head = response.head;
        const Term* term = head.terms + head.rows[output];
        sum_in_runs<unit>(
            term, head.terms + head.rows[output + 1], values, values + unit / 2,
            [&](const Term* each, const Term* end, float* first, float*) HWY_ATTR {
                std::fill_n(first, unit, 0.0F);
                for (; each < end; ++each) {
                    // Frames past the end read stale scratch, and are not stored.
                    for (std::uint32_t frame = 0; frame < frames; frame += pass_frames) {
                        add_taps(head.values + std::size_t{each->index} * unit,
                                 static_cast<int>(each->age),
                                 scratch_ + (each->input * 2 + 1) * unit + frame, first + frame);
                    }
                }
            });
        for (int level = 0; level < most_levels; ++level) {
            if (response.results[level] == nullptr) continue;
            const float* results =
                response.results[level] + std::size_t{output} * response.strides[level];
            for (std::uint32_t f = 0; f < frames; ++f) values[f] += results[f];
        }
    }

    const Layout& layout_;
    float* scratch_;
};

void run_job(Job& job) {
    CpuTasks tasks{job};
    while (job.next_round(tasks)) continue;
}

}  // namespace sincline::detail::live::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::live {

HWY_EXPORT(run_job);
HWY_EXPORT(transform);

void convolve_on_cpu(Job job) noexcept {
    HWY_DYNAMIC_DISPATCH(run_job)(job);
}

void transform_on_cpu(const Fft<float>& fft, const float* twist, float* samples, float* pieces,
                      std::size_t stride) noexcept {
    HWY_DYNAMIC_DISPATCH(transform)(fft, twist, samples, pieces, stride);
}

}  // namespace sincline::detail::live
#endif
