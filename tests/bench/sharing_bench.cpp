// Live audio in paced 64-frame blocks at 48 kHz, beside a model on the same GPU in the same
// process.
#include <sincline/partition.hpp>

#include <map>
#include <optional>

#include "tests/bench/given_loads.hpp"
#include "tests/bench/matrix.hpp"
#include "tests/bench/matrix_products.hpp"
#include "tests/bench/paced.hpp"
#include "tests/support/amp_models.hpp"

namespace sincline::bench {
namespace {

constexpr Frames shared_block = 64;
constexpr std::int64_t shared_rate = 48'000;
constexpr auto shared_beat =
    std::chrono::nanoseconds{std::chrono::seconds{shared_block}} / shared_rate;

struct Sharing {
    std::string load = "amps";  // or "rig", "resampler" or "resident"
    // Or "equal", with the engines' priority; "priority", below theirs; or "partition".
    std::string model = "none";
    int seconds = 10;
    int channels = 1'024;
    int buffered_blocks = 2;
    int keep = 0;
    int side = 8'192;  // of the model's matrices
};

std::vector<Processor> shared_chain(const std::string& load) {
    if (load == "resampler" || load == "resident")
        return {Processor::resampler({shared_rate, 44'100})};
    const Processor amp = Processor::amp(AmpModel::parse(test::nam::standard()));
    if (load == "amps") return {amp};
    return {Processor::filter(shared_rate, {FilterKind::highpass, 80}), amp,
            Processor::gain(shared_rate, -6)};
}

/// With the GPU to itself, for long enough that its clock settles.
double products_alone(int side) {
    static std::map<int, double> known;
    double& rate = known[side];
    if (rate > 0) return rate;
    MatrixProducts products{side, nullptr};
    std::this_thread::sleep_for(std::chrono::seconds{5});
    return rate = products.stop();
}

void shared(benchmark::State& state, const Sharing& run) try {
    Engine engine{shared_chain(run.load),
                  {.channels = run.channels,
                   .block_frames = shared_block,
                   .constant_block = run.buffered_blocks == 1,
                   .backend = Backend::cuda,
                   .resident_kernel = run.load == "resident"}};
    auto input = test::noise(run.channels, shared_block);
    test::Audio<float> output{run.channels, shared_block};
    GpuPartition partition;
    if (run.model == "partition") {
        const auto start = Clock::now();
        partition = partition_gpu({.keep = run.keep});
        state.counters["partition_s"] = std::chrono::duration<double>{Clock::now() - start}.count();
    }
    const double alone = run.model == "partition" ? products_alone(run.side) : 0;
    std::optional<MatrixProducts> products;
    if (run.model != "none")
        products.emplace(run.side, partition.model_stream, run.model == "equal");
    const auto call = [&] {
        benchmark::DoNotOptimize(engine.process(planes(input), planes(output)));
    };
    run_paced(state, engine, call, [&] { return engine.stats(); }, shared_beat);

    state.counters["contended"] = static_cast<double>(engine.stats().contended_chunks);
    state.counters["kept"] = partition.kept_multiprocessors;
    state.counters["model_multiprocessors"] = partition.model_multiprocessors;
    state.counters["products_alone_per_s"] = alone;
    state.counters["products_per_s"] = products ? products->stop() : 0;
} catch (const Error& error) {
    state.SkipWithError(error.what());
}

void add_shared(const std::string& name, const Sharing& run) {
    benchmark::RegisterBenchmark(name.c_str(), shared, run)
        ->Iterations(run.seconds * shared_rate / shared_block)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
}

bool register_shared() {
    const auto add_given = [](const std::string& name, std::istream& fields) {
        Sharing run;
        fields >> run.load >> run.model >> run.seconds >> run.channels >> run.buffered_blocks >>
            run.keep >> run.side;
        add_shared(name, run);
    };
    if (add_given_loads(add_given)) return true;
    for (const std::string model : {"none", "equal", "priority", "partition"}) {
        const int seconds = model == "none" || model == "partition" ? 60 : 10;
        add_shared("amps/1024/" + model, {.model = model, .seconds = seconds});
        add_shared("amps/1024/constant_block/" + model,
                   {.model = model, .seconds = seconds, .buffered_blocks = 1});
        add_shared("rig/1024/" + model, {.load = "rig", .model = model});
        add_shared("resampler/2/" + model, {.load = "resampler", .model = model, .channels = 2});
    }
    return true;
}

[[maybe_unused]] const bool shared_registered = register_shared();

}  // namespace
}  // namespace sincline::bench
