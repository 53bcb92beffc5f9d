#include "plugins/core/renderer.hpp"

#include "host/os/process.hpp"
#include "plugins/core/planar_buffer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <tuple>
#include <utility>

namespace sincline::plugin {
namespace {

/// Longer would make a change feel slow. It covers every stock model and the body of a cabinet.
constexpr double most_warm_up_seconds = 0.15;

/// The share of real time above which the CPU leaves the host too little.
constexpr double heavy_load = 0.7;

/// The share of real time that it takes at best, which other threads cannot inflate.
double load_of(Engine& engine, const Format& format) {
    constexpr Frames frames = 256;
    PlanarBuffer in{format.inputs, frames}, out{format.wet_and_dry(), frames};
    double least = HUGE_VAL;
    for (int tries = 0; tries < 8 && least > heavy_load; ++tries) {
        const auto began = std::chrono::steady_clock::now();
        std::ignore = engine.process(in.view(frames), out.view(frames));
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        least = std::min(least, taken.count() * format.rate / frames);
    }
    engine.reset();
    return least;
}

Engine start_engine(const RendererSettings& settings, const std::vector<Processor>& chain,
                    std::string& notice) {
    const Format& format = settings.format;
    const auto on = [&](Backend backend) {
        return Engine{chain, direct_config(format.inputs, format.block_frames, backend)};
    };
    if (!settings.backend) {
        notice = "The CPU is playing instead. This release does not have that back end.";
    } else if (*settings.backend == Backend::automatic) {
        // A GPU costs latency, and a scan must touch no driver, so it is the last resort.
        Engine engine = on(Backend::cpu);
        if (settings.files == LoadedFiles{} || load_of(engine, format) <= heavy_load) return engine;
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

Renderer::Renderer(RendererSettings settings, const Values& values,
                   std::shared_ptr<OutputStage> before)
    : settings_{std::move(settings)},
      chain_{chain_of(settings_, values)},
      rig_{chain_.steps, settings_.format.rate, settings_.format.inputs, values,
           [this](const auto& chain) { return start_engine(settings_, chain, notice_); }},
      output_{std::move(before)} {
    chain_.steps.clear();  // They hold copies of the responses.
    const auto& room = settings_.files.response(Slot::room);
    const OutputSettings wanted{
        settings_.format, settings_.single_input, room,
        room && room->rate != settings_.format.rate && engine().latency_frames() > 0};
    if (!output_ || output_->settings() != wanted)
        output_ = std::make_shared<OutputStage>(wanted, values);
}

Renderer::~Renderer() {
    try {
        const std::filesystem::path path = host::os::environment("SINCLINE_PLUGIN_LOG");
        if (path.empty()) return;
        const EngineStats stats = engine().stats();
        std::ofstream log{path, std::ios::app | std::ios::binary};
        log.imbue(std::locale::classic());
        log << "backend=" << name(engine().backend()) << " latency=" << engine().latency_frames()
            << " on_time=" << stats.on_time_chunks << " rescued=" << stats.rescued_chunks
            << " lost=" << stats.lost_chunks << " trips=" << stats.round_trips.count << '\n';
    } catch (const std::exception&) {
        return;  // A line of the log is not worth the host's life.
    }
}

void Renderer::render(ConstAudioView in, AudioView out, bool offline) noexcept {
    rig_.engine().set_offline(offline);
    // A lost block has been faded over, and the editor shows their count.
    std::ignore = rig_.engine().process(in, out);
}

Frames Renderer::latency_frames() const noexcept {
    return engine().latency_frames() + output_->engine().latency_frames();
}

double Renderer::own_tail_seconds() const noexcept {
    return static_cast<double>(rig_.ring_frames()) / settings_.format.rate +
           chain_.extra_tail_seconds;
}

double Renderer::tail_seconds() const noexcept {
    return own_tail_seconds() + static_cast<double>(output_->ring_frames()) / settings_.format.rate;
}

Frames Renderer::warm_up_frames() const noexcept {
    const double seconds = std::min(own_tail_seconds(), most_warm_up_seconds);
    return engine().latency_frames() + std::llround(seconds * settings_.format.rate);
}

}  // namespace sincline::plugin
