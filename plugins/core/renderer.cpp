#include "plugins/core/renderer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr double dc_hz = 5;
constexpr double dc_seconds = 0.4;  // to fall by 100 dB

/// Longer would make a change feel slow. It covers every stock model and the body of a cabinet.
constexpr double most_warm_up_seconds = 0.15;

/// The share of real time above which the CPU leaves the host too little.
constexpr double heavy_load = 0.7;

/// The share of real time that it takes at best, which other threads cannot inflate.
double load_of(Engine& engine, const RendererSettings& settings) {
    constexpr Frames frames = 256;
    PlanarBuffer in{frames}, out{frames};
    double least = HUGE_VAL;
    for (int tries = 0; tries < 8 && least > heavy_load; ++tries) {
        const auto began = std::chrono::steady_clock::now();
        static_cast<void>(engine.process(in.view(settings.inputs(), frames),
                                         out.view(engine.output_channels(), frames)));
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        least = std::min(least, taken.count() * settings.format.rate / frames);
    }
    engine.reset();
    return least;
}

Engine start_engine(const RendererSettings& settings, const SignalChain& chain,
                    std::string& notice) {
    const auto on = [&](Backend backend) {
        EngineConfig config{.channels = settings.inputs(),
                            .block_frames = settings.format.block_frames,
                            .backend = backend,
                            .direct_on_cpu = true};
        // Nothing can be late there, so the engine need not time itself.
        if (backend == Backend::cpu) config.rescue_budget = HUGE_VAL;
        return Engine{chain.processors, config};
    };
    if (!settings.backend) {
        notice = "The CPU is playing instead. This release does not have that back end.";
    } else if (*settings.backend == Backend::automatic) {
        // A GPU costs latency, and a scan must touch no driver, so it is the last resort.
        Engine engine = on(Backend::cpu);
        const bool has_files = settings.files.model || settings.files.response;
        if (!has_files || load_of(engine, settings) <= heavy_load) return engine;
        return on(Backend::automatic);
    } else if (*settings.backend != Backend::cpu) {
        try {
            return on(*settings.backend);
        } catch (const Error& error) {
            notice = std::string{"The CPU is playing instead. "} + error.what();
        }
    }
    return on(Backend::cpu);
}

}  // namespace

Renderer::Renderer(RendererSettings settings, const Values& values)
    : settings_{std::move(settings)},
      first_values_{values},
      chain_{chain_of(settings_)},
      engine_{start_engine(settings_, chain_, notice_)},
      model_gain_{gain_of(chain_.normal_gain_db)},
      dry_{settings_.format.block_frames},
      wet_{settings_.format.block_frames},
      line_{engine_.latency_frames() + 1} {
    const auto& [model, response] = settings_.files;
    if (response) response_gain_ = gain_of(-response->gain_db);
    if (model) find_idle_offset();
}

/// An engine starts settled, so that is its first frame for silence.
void Renderer::find_idle_offset() noexcept {
    const int channels = engine_.output_channels();
    static_cast<void>(engine_.process(dry_.view(settings_.inputs(), 1), wet_.view(channels, 1)));
    for (int c = 0; c < channels; ++c) idle_dc_[c].in = wet_[c][0];
    reset();
}

Renderer::~Renderer() {
    const char* path = std::getenv("SINCLINE_PLUGIN_LOG");  // NOLINT(concurrency-mt-unsafe)
    std::FILE* log = path != nullptr ? std::fopen(path, "a") : nullptr;
    if (log == nullptr) return;
    const EngineStats stats = engine_.stats();
    const auto wide = [](std::int64_t count) { return static_cast<long long>(count); };
    std::fprintf(log, "backend=%s latency=%lld on_time=%lld rescued=%lld lost=%lld trips=%lld\n",
                 name(engine_.backend()), wide(engine_.latency_frames()),
                 wide(stats.on_time_chunks), wide(stats.rescued_chunks), wide(stats.lost_chunks),
                 wide(stats.round_trips.count));
    std::fclose(log);
}

void Renderer::render(const PlanarBuffer& plain, ConstAudioView driven, bool offline) noexcept {
    const Frames frames = driven.frames();
    engine_.set_offline(offline);
    // A lost block has been faded over, and the editor shows their count.
    static_cast<void>(engine_.process(driven, wet_.view(engine_.output_channels(), frames)));
    if (settings_.files.model) block_dc(frames);
    delay(plain, frames);
}

void Renderer::delay(const PlanarBuffer& plain, Frames frames) noexcept {
    const Frames last = engine_.latency_frames();
    Frames at = 0;
    for (int c = 0; c < settings_.format.inputs; ++c) {
        at = line_position_;
        for (Frames f = 0; f < frames; ++f) {
            line_[c][at] = plain[c][f];
            at = at == last ? 0 : at + 1;
            dry_[c][f] = line_[c][at];
        }
    }
    line_position_ = at;
}

/// Most models put out an offset, which would thump whenever the mix or a gain moved.
void Renderer::block_dc(Frames frames) noexcept {
    // A first-order Butterworth high-pass.
    const double k = std::tan(std::numbers::pi * dc_hz / settings_.format.rate);
    const double gain = 1 / (1 + k), pole = (1 - k) * gain;
    for (int c = 0; c < engine_.output_channels(); ++c) {
        DcState state = dc_[c];
        for (Frames f = 0; f < frames; ++f) {
            const double in = wet_[c][f];
            state = {in, gain * (in - state.in) + pole * state.out};
            wet_[c][f] = static_cast<float>(state.out);
        }
        dc_[c] = state;
    }
}

void Renderer::reset() noexcept {
    engine_.reset();
    dc_ = idle_dc_;
    for (int c = 0; c < most_channels; ++c) std::fill_n(line_[c], engine_.latency_frames() + 1, 0);
}

const float* Renderer::bypassed(int channel) const noexcept {
    return dry_[std::min(channel, settings_.format.inputs - 1)];
}

const float* Renderer::dry(int channel) const noexcept {
    return bypassed(settings_.single_input.value_or(channel));
}

const float* Renderer::wet(int channel) const noexcept {
    return wet_[std::min(channel, engine_.output_channels() - 1)];
}

double Renderer::tail_seconds() const noexcept {
    const auto ring = static_cast<double>(engine_.tail_frames() - engine_.latency_frames());
    return ring / settings_.format.rate + chain_.extra_tail_seconds +
           (settings_.files.model ? dc_seconds : 0);
}

Frames Renderer::warm_up_frames() const noexcept {
    const double seconds = std::min(tail_seconds(), most_warm_up_seconds);
    return engine_.latency_frames() + std::llround(seconds * settings_.format.rate);
}

}  // namespace sincline::plugin
