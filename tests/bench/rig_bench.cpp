// The plugin, without its host: a guitar in one of two inputs, at 48 kHz in 64-frame blocks.
//
// A load runs from the call until the new model is ready to be faded in, in a full rig.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <numeric>
#include <random>

#include "plugins/core/instance.hpp"
#include "tests/support/amp_models.hpp"

namespace sincline::bench {
namespace {

using Clock = std::chrono::steady_clock;
using plugin::Id;
using plugin::Slot;

constexpr std::int64_t rate = 48'000;
constexpr Frames block = 64;

std::vector<float> noise(std::size_t samples, float decay) {
    std::vector<float> made(samples);
    std::mt19937 random;
    for (std::size_t i = 0; i < samples; ++i) {
        made[i] =
            std::uniform_real_distribution{-0.3F, 0.3F}(random)*std::exp(-decay * i / samples);
    }
    return made;
}

/// Its cabinets are mono and last 0.2 s, and its room is true stereo and lasts 2 s.
std::string project(std::span<const Slot> slots) {
    plugin::State state;
    for (const Slot slot : slots) {
        if (holds_model(slot)) {
            state.files.model(slot) =
                std::make_shared<plugin::ModelFile>("", AmpModel::parse(test::nam::standard()));
        } else {
            const bool is_room = slot == Slot::room;
            state.files.response(slot) = std::make_shared<plugin::ResponseFile>(
                "", rate, is_room ? 4 : 1, noise(is_room ? 4 * 2 * rate : rate / 5, 7));
        }
    }
    state.values[Id::gate] = state.files.has(Slot::room) ? 1 : 0;
    state.values[Id::bass] = state.values[Id::mid] = state.values[Id::treble] = 3;
    return encode(state);
}

void play(benchmark::State& state, const std::vector<Slot>& slots) {
    plugin::Instance instance{[] {}};
    instance.restore(project(slots));
    instance.prepare({rate, block});
    const std::vector<float> input = noise(2 * block, 0);
    std::vector<float> audio;
    std::vector<double> shares;
    while (state.KeepRunning()) {
        audio = input;
        const auto began = Clock::now();
        instance.process(std::array{audio.data(), audio.data() + block}.data(), block, {});
        shares.push_back(std::chrono::duration<double>{Clock::now() - began}.count() * rate /
                         block);
    }
    std::ranges::sort(shares);
    state.counters["mean_percent"] =
        100 * std::reduce(shares.begin(), shares.end()) / shares.size();
    state.counters["p999_percent"] = 100 * shares[shares.size() * 999 / 1'000];

    const std::filesystem::path file =
        std::filesystem::temp_directory_path() / (std::to_string(std::random_device{}()) + ".nam");
    std::ofstream{file} << test::nam::standard();
    const auto began = Clock::now();
    if (!instance.load(Slot::amp, file.string())) state.SkipWithError("the model was not loaded");
    instance.process(nullptr, 0, {.offline = true});
    state.counters["load_ms"] = 1e3 * std::chrono::duration<double>{Clock::now() - began}.count();
    std::filesystem::remove(file);
}

constexpr int blocks = 20 * rate / block;
BENCHMARK_CAPTURE(play, empty, {})->Iterations(blocks);
BENCHMARK_CAPTURE(play, amp_and_cabinet, {Slot::amp, Slot::cabinet_a})->Iterations(blocks);
BENCHMARK_CAPTURE(play, full, {plugin::file_slots.begin(), plugin::file_slots.end()})
    ->Iterations(blocks);

}  // namespace
}  // namespace sincline::bench
