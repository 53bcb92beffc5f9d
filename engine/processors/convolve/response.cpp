#include <sincline/response.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/processors/convolve/musical_gain.hpp"
#include "engine/processors/convolve/pre_ring.hpp"
#include "engine/processors/convolve/response_rate.hpp"
#include "engine/processors/convolve/wiring.hpp"

namespace sincline {

using namespace detail;

namespace {

std::string name_of(int input, int output) {
    return "the response from input " + std::to_string(input) + " to output " +
           std::to_string(output);
}

void require_length(Frames frames, std::int64_t rate) {
    if (frames <= 0) throw ConfigError{"the response is empty; it needs at least one tap"};
    if (frames <= max_response_seconds * rate) return;
    throw ConfigError{"the response has " + std::to_string(frames) + " taps, but at " +
                      std::to_string(rate) + " Hz it may have " +
                      std::to_string(max_response_seconds * rate) + ", which is " +
                      std::to_string(max_response_seconds) + " s"};
}

template <class T>
void copy_channel(ConstAudioView audio, int channel, std::span<float> taps) {
    const T* from = audio.channel<T>(channel);
    for (Frames f = 0; f < audio.frames(); ++f) {
        taps[f] = static_cast<float>(from[f * audio.frame_stride()]);
    }
}

}  // namespace

struct Response::Impl {
    /// Takes memory for rows of these lengths, and calls fill(row, taps) for each, on all cores.
    template <class Fill>
    void make_rows(const std::vector<Frames>& lengths, Fill fill) {
        std::size_t total = 0;
        for (const Frames length : lengths) total += length;
        require_memory(total * sizeof(float), "use fewer or shorter responses");
        samples = std::make_unique_for_overwrite<float[]>(total);
        float* next = samples.get();
        for (const Frames length : lengths) {
            rows.emplace_back(std::exchange(next, next + length), length);
        }
        // Starting a thread takes as long as copying this many.
        const int threads = total < 1U << 18U ? 1 : thread_count(0);
        parallel_for(std::ssize(rows), threads, [&](std::int64_t row, int) {
            fill(row, rows[row]);
            require_finite(row);
        });
    }

    /// Wired alike, with each row made by fill(ours, new). It has no paths yet.
    template <class Length, class Fill>
    [[nodiscard]] std::shared_ptr<Impl> copy(Length new_length, Fill fill) const {
        auto made = std::make_shared<Impl>();
        made->inputs = inputs;
        made->outputs = outputs;
        made->rate = rate;
        made->wires = wires;
        std::vector<Frames> lengths;
        lengths.reserve(rows.size());
        for (const auto row : rows) lengths.push_back(new_length(std::ssize(row)));
        made->make_rows(lengths,
                        [&](std::int64_t row, std::span<float> taps) { fill(rows[row], taps); });
        return made;
    }

    void require_finite(std::size_t row) const {
        const auto bad = [](float tap) { return !std::isfinite(tap); };
        if (std::ranges::count_if(rows[row], bad) == 0) return;  // This form is vectorised.
        const Wire& wire = *std::ranges::find(wires, row, &Wire::row);
        throw ConfigError{name_of(wire.input, wire.output) + " is not finite at tap " +
                          std::to_string(std::ranges::find_if(rows[row], bad) - rows[row].begin())};
    }

    void sort_wires() {
        const auto pair = [](const Wire& wire) { return std::pair{wire.output, wire.input}; };
        std::ranges::sort(wires, {}, pair);
        if (const auto twin = std::ranges::adjacent_find(wires, {}, pair); twin != wires.end()) {
            throw ConfigError{name_of(twin->input, twin->output) + " is given twice"};
        }
    }

    void make_paths() {
        paths.reserve(wires.size());
        for (const Wire& wire : wires) paths.push_back({wire.input, wire.output, rows[wire.row]});
        for (const auto row : rows) frames = std::max<Frames>(frames, std::ssize(row));
    }

    int inputs = 0;
    int outputs = 0;
    std::int64_t rate = 0;
    Frames frames = 0;
    Frames latency = 0;
    std::shared_ptr<const Impl> original;  ///< Null if this is it.
    std::unique_ptr<float[]> samples;
    std::vector<std::span<float>> rows;
    std::vector<Wire> wires;
    std::vector<ResponsePath> paths;
};

Response::Response(std::shared_ptr<const Impl> impl) noexcept : impl_{std::move(impl)} {}

Response::Response(int inputs, int outputs, std::span<const ResponsePath> paths,
                   std::int64_t rate) {
    require_range("the number of inputs", inputs, 1, max_response_channels);
    require_range("the number of outputs", outputs, 1, max_response_channels);
    require_range("the response's rate", rate, 1, max_rate);
    if (paths.empty()) throw ConfigError{"the response is empty; it needs at least one path"};
    const auto impl = std::make_shared<Impl>();
    impl->inputs = inputs;
    impl->outputs = outputs;
    impl->rate = rate;

    std::map<std::pair<const float*, std::size_t>, std::size_t> rows;
    std::vector<const float*> sources;
    std::vector<Frames> lengths;
    for (const ResponsePath& path : paths) {
        require_range("a path's input", path.input, 0, inputs - 1);
        require_range("a path's output", path.output, 0, outputs - 1);
        if (path.taps.empty() || path.taps.data() == nullptr) {
            throw ConfigError{name_of(path.input, path.output) +
                              " is empty; give it a tap, or leave the path out"};
        }
        require_length(std::ssize(path.taps), rate);
        const auto [row, fresh] =
            rows.try_emplace({path.taps.data(), path.taps.size()}, sources.size());
        if (fresh) {
            sources.push_back(path.taps.data());
            lengths.push_back(std::ssize(path.taps));
        }
        impl->wires.push_back({path.input, path.output, row->second});
    }
    impl->sort_wires();
    impl->make_rows(lengths, [&](std::int64_t row, std::span<float> taps) {
        std::copy_n(sources[row], taps.size(), taps.data());
    });
    impl->make_paths();
    impl_ = impl;
}

Response Response::of_channels(ConstAudioView audio, std::int64_t rate, int inputs, int outputs) {
    require_range("the number of inputs", inputs, 1, max_response_channels);
    require_range("the number of outputs", outputs, 0, max_response_channels);
    require_range("the response's rate", rate, 1, max_rate);
    require_length(audio.channels() > 0 ? audio.frames() : 0, rate);
    const auto impl = std::make_shared<Impl>();
    impl->wires = wires_for(audio.channels(), inputs, outputs);
    if (check_views(audio, {}, audio.channels()) != Status::ok) {
        throw ConfigError{"the response has frames but no memory"};
    }
    impl->inputs = inputs;
    impl->outputs = impl->wires.back().output + 1;
    require_range("the number of outputs", impl->outputs, 1, max_response_channels);
    impl->rate = rate;
    const auto copy =
        audio.type() == SampleType::float32 ? copy_channel<float> : copy_channel<double>;
    impl->make_rows(
        std::vector<Frames>(audio.channels(), audio.frames()),
        [&](std::int64_t row, std::span<float> taps) { copy(audio, static_cast<int>(row), taps); });
    impl->make_paths();
    return Response{impl};
}

Response Response::at_rate(std::int64_t rate) const {
    if (rate == impl_->rate) return *this;
    const std::shared_ptr<const Impl>& original = impl_->original ? impl_->original : impl_;
    if (rate == original->rate) return Response{original};

    const FloatScope float_scope;
    const TapResampler resampler{original->rate, rate};
    const auto impl = original->copy(
        [&](Frames frames) { return resampler.frames_for(frames); },
        [&](std::span<const float> from, std::span<float> to) { resampler.run(from, to); });
    impl->rate = rate;
    impl->original = original;

    // Paths must stay in step, so all keep their pre-ring or none does.
    if (std::ranges::any_of(impl->rows, [&](auto row) { return resampler.needs_pre_ring(row); })) {
        impl->latency = resampler.pre_ring_frames();
    } else {
        for (auto& row : impl->rows) row = row.subspan(resampler.pre_ring_frames());
    }
    impl->make_paths();
    return Response{impl};
}

Response Access::cut_pre_ring(const Response& response, Frames latency) {
    const Response::Impl& whole = *response.impl_;
    const Frames cut = whole.latency - latency;
    if (cut <= 0) return response;
    const PreRingCutter cutter{whole.original->rate, whole.rate, cut};
    std::atomic<bool> coloured{false};
    const auto impl = whole.copy([&](Frames frames) { return frames - cut; },
                                 [&](std::span<const float> from, std::span<float> to) {
                                     if (!cutter.run(from, to)) coloured = true;
                                 });
    if (coloured) return response;
    impl->original = whole.original;
    impl->latency = latency;
    impl->make_paths();
    return Response{impl};
}

double Response::gain_db() const {
    const FloatScope float_scope;
    const Impl& original = impl_->original ? *impl_->original : *impl_;
    std::vector<double> powers;
    powers.reserve(original.rows.size());
    for (const auto row : original.rows) powers.push_back(musical_power(row, original.rate));
    double power = 0;
    for (const Wire& wire : original.wires) power += powers[wire.row];
    return 10 * std::log10(std::max(power / original.outputs, 1e-6));
}

Response Response::normalized() const {
    const FloatScope float_scope;
    const Impl& original = impl_->original ? *impl_->original : *impl_;
    const double factor = std::pow(10, -gain_db() / 20);
    const auto impl = original.copy([](Frames frames) { return frames; },
                                    [&](std::span<const float> from, std::span<float> to) {
                                        std::ranges::transform(from, to.begin(), [&](float tap) {
                                            return static_cast<float>(tap * factor);
                                        });
                                    });
    impl->make_paths();
    return Response{impl}.at_rate(rate());
}

int Response::inputs() const noexcept {
    return impl_->inputs;
}

int Response::outputs() const noexcept {
    return impl_->outputs;
}

std::int64_t Response::rate() const noexcept {
    return impl_->rate;
}

Frames Response::frames() const noexcept {
    return impl_->frames;
}

Frames Response::latency_frames() const noexcept {
    return impl_->latency;
}

std::span<const ResponsePath> Response::paths() const noexcept {
    return impl_->paths;
}

}  // namespace sincline
