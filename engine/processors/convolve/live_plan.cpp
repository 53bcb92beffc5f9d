#include "engine/processors/convolve/live_plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/made_once.hpp"
#include "engine/core/parallel.hpp"
#include "engine/processors/convolve/live_cpu.hpp"
#include "engine/processors/convolve/live_job.hpp"

namespace sincline::detail::live {
namespace {

/// A response's paths, delayed, with each run of taps counted once however many paths share it.
struct Taps {
    Taps(const Response& response, Frames by) : delay{by} {
        std::map<std::pair<const float*, std::size_t>, std::size_t> seen;
        for (const ResponsePath& path : response.paths()) {
            const auto [entry, fresh] =
                seen.try_emplace({path.taps.data(), path.taps.size()}, runs.size());
            if (fresh) runs.push_back(path.taps);
            run_of_path.push_back(entry->second);
        }
    }

    [[nodiscard]] Frames length(std::size_t run) const { return delay + std::ssize(runs[run]); }

    /// Of a level, or 1 for the head.
    [[nodiscard]] std::uint32_t partitions(std::size_t run, const Level* level) const {
        if (level == nullptr) return 1;
        const Frames left = std::max<Frames>(length(run) - level->first_tap(), 0);
        return static_cast<std::uint32_t>(
            std::min<Frames>((left + level->size - 1) / level->size, level->partitions));
    }

    void read(std::size_t run, Frames first, std::span<float> to, float gain) const {
        const Frames begin = std::clamp<Frames>(delay - first, 0, std::ssize(to));
        const Frames end = std::clamp<Frames>(length(run) - first, begin, std::ssize(to));
        std::ranges::fill(to, 0.0F);
        for (Frames i = begin; i < end; ++i) to[i] = gain * runs[run][first - delay + i];
    }

    Frames delay;
    std::vector<std::span<const float>> runs;
    std::vector<std::size_t> run_of_path;
};

/// Where each run's partitions begin among a section's weights, and then how many there are.
std::vector<std::size_t> first_indices(const Taps& taps, const Level* level) {
    std::vector<std::size_t> first{0};
    for (std::size_t run = 0; run < taps.runs.size(); ++run) {
        first.push_back(first.back() + taps.partitions(run, level));
    }
    return first;
}

void list_terms(const Response& response, const Taps& taps, const Level* level, Term* terms,
                std::uint32_t* rows) {
    const std::vector<std::size_t> first = first_indices(taps, level);
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < response.paths().size(); ++i) {
        const ResponsePath& path = response.paths()[i];
        const std::size_t run = taps.run_of_path[i];
        const auto direct = static_cast<std::uint32_t>(std::min<Frames>(taps.length(run), unit));
        for (std::uint32_t age = 0; age < taps.partitions(run, level); ++age) {
            terms[count++] = {static_cast<std::uint32_t>(path.input), level ? age : direct,
                              static_cast<std::uint32_t>(first[run] + age)};
        }
        rows[path.output + 1] = count;
    }
    for (int output = 0; output < response.outputs(); ++output) {
        rows[output + 1] = std::max(rows[output + 1], rows[output]);
    }
}

/// A thread is worth starting for a few milliseconds of work.
int threads_for(std::size_t taps) {
    return static_cast<int>(std::clamp<std::size_t>(taps >> 20U, 1, thread_count(0)));
}

std::vector<double> sum_runs(const Taps& taps) {
    std::size_t total = 0;
    for (const auto run : taps.runs) total += run.size();
    std::vector<double> sums(taps.runs.size());
    parallel_for(std::ssize(sums), threads_for(total / 8), [&](std::int64_t run, int) {
        sums[run] = std::transform_reduce(taps.runs[run].begin(), taps.runs[run].end(), 0.0,
                                          std::plus{}, [](double tap) { return tap; });
    });
    return sums;
}

void transform_taps(const Taps& taps, const Level& level, float* twist, float* values) {
    const int size = level.size;
    for (int n = 0; n < size; ++n) {
        const double angle = std::numbers::pi * n / (2 * size);
        twist[n] = static_cast<float>(std::cos(angle));
        twist[size + n] = static_cast<float>(std::sin(angle));
    }
    const std::vector<std::size_t> first = first_indices(taps, &level);
    const int threads = threads_for(first.back() * size);
    std::vector<HostMemory> scratch;
    scratch.reserve(threads);
    for (int i = 0; i < threads; ++i) scratch.emplace_back(4 * size * sizeof(float));
    parallel_for(std::ssize(taps.runs), threads, [&](std::int64_t run, int thread) {
        auto* samples = scratch[thread].as<float>();
        for (std::size_t index = first[run]; index < first[run + 1]; ++index) {
            const auto age = static_cast<Frames>(index - first[run]);
            // The gain is what a transform there and back needs.
            taps.read(run, level.first_tap() + age * size,
                      {samples, static_cast<std::size_t>(size)}, 1.0F / static_cast<float>(size));
            std::fill_n(samples + size, size, 0.0F);
            transform_on_cpu(level.fft, twist, samples, values + index * piece_floats,
                             first.back() * piece_floats);
        }
    });
}

/// Room for any ordinary cabinet: a second, and the ring of one that was resampled. A large matrix
/// holds no cabinet, and would pay for the room with each input.
Frames cabinet_frames(const Response& response) {
    if (std::max(response.inputs(), response.outputs()) > 8) return 0;
    const Frames second = std::min<Frames>(response.rate(), 768'000);
    return second + second / 64;
}

}  // namespace

ConvolvePlan::ConvolvePlan(const Response& response, std::shared_ptr<const Layout> layout,
                           Frames latency)
    : response_{response},
      layout_{std::move(layout)},
      timing_{.in_rate = response.rate(),
              .out_rate = response.rate(),
              .ratio = {},
              .window = layout_->window,
              .lookahead = latency,
              .skips_silence = true},
      tail_{response.frames() - response.latency_frames() - 1} {
    const Taps taps{response, latency - response.latency_frames()};
    const auto take = [&](std::size_t size) {
        return std::exchange(table_bytes_, table_bytes_ + round_up(size, 256));
    };
    for (std::size_t i = 0; i <= layout_->levels.size(); ++i) {
        const Level* level = level_of(i);
        const std::size_t floats = level ? 2 * level->size : unit;
        const std::size_t indices = first_indices(taps, level).back();
        std::size_t terms = 0;
        for (const std::size_t run : taps.run_of_path) terms += taps.partitions(run, level);
        require_range("the number of partitions in all paths", terms, 0, std::int64_t{1} << 31);
        sections_.push_back({take(indices * floats * sizeof(float)), take(terms * sizeof(Term)),
                             take((layout_->outputs + 1) * sizeof(std::uint32_t)),
                             take(floats * sizeof(float)), static_cast<std::uint32_t>(indices)});
    }
    require_memory(table_bytes_ + state_bytes(response.inputs()),
                   "use fewer paths or shorter responses");
}

const ConvolvePlan::Tables& ConvolvePlan::tables() const {
    return made_once(tables_, [&] { return make_tables(); });
}

ConvolvePlan::Tables ConvolvePlan::make_tables() const {
    const FloatScope float_scope;
    const Taps taps{response_, timing_.lookahead - response_.latency_frames()};
    Tables made{HostMemory{table_bytes_}, {}};
    const auto at = [&]<class T>(std::size_t offset, T) {
        return reinterpret_cast<T*>(made.memory.data() + offset);
    };
    for (std::size_t i = 0; i < sections_.size(); ++i) {
        const Section& section = sections_[i];
        list_terms(response_, taps, level_of(i), at(section.terms, Term{}),
                   at(section.rows, std::uint32_t{}));
        if (i > 0)
            transform_taps(taps, *level_of(i), at(section.twist, float{}),
                           at(section.values, float{}));
    }
    for (std::size_t run = 0; run < taps.runs.size(); ++run) {
        taps.read(run, 0, {at(sections_[0].values, float{}) + run * unit, unit}, 1);
    }
    const std::vector<double> sums = sum_runs(taps);
    made.gains.reserve(response_.paths().size());
    for (const ResponsePath& path : response_.paths())
        made.gains.push_back({path.input, path.output, sums[taps.run_of_path[made.gains.size()]]});
    return made;
}

std::shared_ptr<const ConvolvePlan> ConvolvePlan::with(const Response& response) const {
    using std::to_string;
    if (response.inputs() != layout_->inputs || response.outputs() != layout_->outputs) {
        throw ConfigError{"the response takes " + to_string(response.inputs()) + " channels to " +
                          to_string(response.outputs()) + ", but the convolver takes " +
                          to_string(layout_->inputs) + " to " + to_string(layout_->outputs)};
    }
    const Response whole = response.at_rate(timing_.in_rate);
    const Response ours = Access::cut_pre_ring(whole, timing_.lookahead);
    const Frames delay = timing_.lookahead - ours.latency_frames();
    if (delay < 0 || delay + ours.frames() > layout_->frames) {
        throw ConfigError{"the response needs a ConvolverRoom of " + to_string(ours.frames()) +
                          " frames and a latency of " + to_string(ours.latency_frames()) +
                          ", but the convolver has " +
                          to_string(layout_->frames - timing_.lookahead) + " and " +
                          to_string(timing_.lookahead)};
    }
    return std::make_shared<const ConvolvePlan>(ours, layout_, timing_.lookahead);
}

int ConvolvePlan::outputs(int inputs) const {
    if (inputs == layout_->inputs) return layout_->outputs;
    throw ConfigError{"the response has " + std::to_string(layout_->inputs) +
                      " inputs, but is given " + std::to_string(inputs) + " channels"};
}

std::size_t ConvolvePlan::state_bytes(int /*inputs*/) const noexcept {
    return layout_->state_floats * sizeof(float);
}

Frames ConvolvePlan::cycle_frames() const noexcept {
    return layout_->levels.empty() ? unit : layout_->levels.back().size;
}

std::vector<float> ConvolvePlan::settle(std::vector<float> frame) const {
    std::vector<double> sums(layout_->outputs);
    for (const Gain& gain : tables().gains) sums[gain.output] += gain.value * frame[gain.input];
    frame.resize(sums.size());
    std::ranges::transform(sums, frame.begin(),
                           [](double sum) { return static_cast<float>(sanitized(sum)); });
    return frame;
}

FrameRange ConvolvePlan::fade_for(Frames swap_start) const noexcept {
    // Both responses share the input's spectra, so the new one needs only a whole block's ticks.
    const Frames size = cycle_frames();
    const Frames begin =
        (divide(swap_start + timing_.lookahead - 1, size).quotient + 2) * size - timing_.lookahead;
    return crossfade(begin, timing_.out_rate);
}

void ConvolvePlan::run_on_cpu(const StageIo& io, const StageState& state) const noexcept {
    convolve_on_cpu(Job{io, state});
}

Weights ConvolvePlan::locate(const Section& section, const void* constants) noexcept {
    const auto* first = static_cast<const std::byte*>(constants);
    return {reinterpret_cast<const float*>(first + section.values),
            reinterpret_cast<const Term*>(first + section.terms),
            reinterpret_cast<const std::uint32_t*>(first + section.rows), section.indices};
}

Weights ConvolvePlan::head(const void* constants) const noexcept {
    return locate(sections_[0], constants);
}

Weights ConvolvePlan::weights(std::size_t level, const void* constants) const noexcept {
    return locate(sections_[level + 1], constants);
}

const float* ConvolvePlan::twist(std::size_t level, const void* constants) const noexcept {
    return reinterpret_cast<const float*>(static_cast<const std::byte*>(constants) +
                                          sections_[level + 1].twist);
}

}  // namespace sincline::detail::live

sincline::Processor sincline::Processor::convolver(const Response& response, ConvolverRoom room) {
    using namespace detail;
    const FloatScope float_scope;
    const Frames most = (max_response_seconds + 1) * response.rate() + 65'536;
    require_range("the room's frames", room.frames, 0, most);
    require_range("the room's latency_frames", room.latency_frames, 0, most);
    const Frames latency = std::max(room.latency_frames, response.latency_frames());
    // A response with less latency than that is delayed, and so needs more taps.
    const Frames frames = std::max(room.frames, response.frames()) + latency;
    const Frames spare = room.frames == 0 ? live::cabinet_frames(response) + latency : 0;
    return Processor{std::make_shared<const live::ConvolvePlan>(
        response, std::make_shared<const live::Layout>(response, std::max(frames, spare), frames),
        latency)};
}

// NOLINTNEXTLINE(bugprone-exception-escape): it does not swap two engines.
void sincline::Engine::swap(int processor, const Response& response) {
    using namespace detail;
    Access::swap_plan(*this, processor, convolve_kind, [&](const Plan& plan) {
        return static_cast<const live::ConvolvePlan&>(plan).with(response);
    });
}
