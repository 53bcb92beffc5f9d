// A live convolver on the CPU, in 64-frame blocks at 48 kHz, beside zita-convolver.
//
// The time is the CPU's, over all threads, since zita gives each partition size a thread. It runs
// in whichever of its settings is quickest here for the load.
#include <benchmark/benchmark.h>
#include <zita-convolver.h>
#include <sincline/engine.hpp>

#include <array>
#include <chrono>
#include <ctime>
#include <memory>
#include <thread>

#include "tests/bench/given_loads.hpp"
#include "tests/bench/matrix.hpp"

namespace sincline::bench {
namespace {

constexpr Frames block = 64;
constexpr Frames cycle = 8'192;  // Both repeat their work this often.

class Ours {
public:
    explicit Ours(const Response& response)
        : engine_{{Processor::convolver(response)},
                  {.channels = response.inputs(),
                   .block_frames = block,
                   .backend = Backend::cpu,
                   .direct_on_cpu = true}} {}

    void process(ConstAudioView in, AudioView out) {
        benchmark::DoNotOptimize(engine_.process(in, out));
    }

private:
    Engine engine_;
};

class Zita {
public:
    struct Settings {
        std::uint32_t largest, options;
        float density;
    };

    Zita(const Response& response, Settings settings) {
        convolver_.set_options(settings.options);
        convolver_.configure(response.inputs(), response.outputs(), response.frames(), block, block,
                             settings.largest, settings.density);
        for (const ResponsePath& path : response.paths()) {
            convolver_.impdata_create(path.input, path.output, 1,
                                      const_cast<float*>(path.taps.data()), 0,
                                      std::ssize(path.taps));
        }
        convolver_.start_process(0, SCHED_OTHER);
        // Until its threads have started, it would do their work without them.
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }

    void process(ConstAudioView in, AudioView out) {
        for (int c = 0; c < in.channels(); ++c)
            std::copy_n(in.channel<float>(c), block, convolver_.inpdata(c));
        convolver_.process(true);
        for (int c = 0; c < out.channels(); ++c)
            std::copy_n(convolver_.outdata(c), block, out.channel<float>(c));
    }

private:
    Convproc convolver_;
};

/// Plays noise, from a start long enough to fill the response.
template <class Convolver>
struct Player {
    template <class... Settings>
    explicit Player(const Response& response, Settings... settings)
        : convolver{response, settings...},
          input{test::noise(response.inputs(), cycle)},
          output{response.outputs(), cycle} {
        for (Frames done = 0; done < response.frames() + cycle; done += cycle) play();
    }

    void play() {
        for (Frames at = 0; at < cycle; at += block) {
            const auto start = std::chrono::steady_clock::now();
            convolver.process(planes(input).slice(at, block), planes(output).slice(at, block));
            block_us.push_back(
                std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - start}
                    .count());
        }
    }

    Convolver convolver;
    test::Audio<float> input, output;
    std::vector<double> block_us;
};

std::unique_ptr<Player<Zita>> quickest_zita(const Response& response) {
    std::unique_ptr<Player<Zita>> best;
    std::clock_t least = 0;
    for (const std::uint32_t largest : {4'096, 8'192}) {
        for (const std::uint32_t vectors : {0, int{Convproc::OPT_VECTOR_MODE}}) {
            // The density decides whether its partitions grow by two or by four.
            for (const float density : {0.01F, 1.0F}) {
                auto player = std::make_unique<Player<Zita>>(
                    response,
                    Zita::Settings{largest, vectors | Convproc::OPT_FFTW_MEASURE, density});
                std::array<std::clock_t, 9> times{};
                for (std::clock_t& time : times) {
                    time = -std::clock();
                    player->play();
                    time += std::clock();
                }
                const std::clock_t time = std::ranges::min(times);
                if (!best || time < least) least = time, best = std::move(player);
            }
        }
    }
    return best;
}

struct Load {
    int channels;
    Frames taps;
    std::unique_ptr<Player<Ours>> ours{};
    std::unique_ptr<Player<Zita>> zita{};
    double difference_db = 0;

    void prepare() {
        if (ours) return;
        const Response response = full_matrix(channels, taps);
        ours = std::make_unique<Player<Ours>>(response);
        zita = quickest_zita(response);
        // The input repeats with each cycle, so by now the output does too.
        difference_db = test::error_db(ours->output, zita->output);
    }
};

void run(benchmark::State& state, const std::shared_ptr<Load>& load, bool ours) {
    load->prepare();
    std::vector<double>& times = ours ? load->ours->block_us : load->zita->block_us;
    times.clear();
    for ([[maybe_unused]] const auto each : state) ours ? load->ours->play() : load->zita->play();
    state.SetItemsProcessed(state.iterations() * cycle / block);
    state.counters["worst_us"] = std::ranges::max(times);
    state.counters["difference_dB"] = load->difference_db;
}

void add(const std::string& name, int channels, Frames taps) {
    const auto load = std::make_shared<Load>(Load{channels, taps});
    for (const bool ours : {true, false}) {
        benchmark::RegisterBenchmark((name + (ours ? "/sincline" : "/zita")).c_str(), run, load,
                                     ours)
            ->MeasureProcessCPUTime();
    }
}

void add_given(const std::string& name, std::istream& fields) {
    int channels = 0;
    Frames taps = 0;
    fields >> channels >> taps;
    add(name, channels, taps);
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    for (const auto& [channels, taps] :
         {std::pair{1, 2'048}, {2, 144'000}, {2, 960'000}, {16, 48'000}}) {
        const std::string size = std::to_string(channels);
        add(size + " × " + size + ", " + std::to_string(taps) + " taps", channels, taps);
    }
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
