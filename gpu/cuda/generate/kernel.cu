#include "gpu/cuda/generate/kernel.hpp"

#include "engine/core/ratio.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/generate/head.cuh"
#include "gpu/cuda/generate/segment.cuh"

namespace sincline::detail::cuda::wavenet {
namespace {

struct Launch {
    Layout net;
    Workspace at;
    generate::GenerateJob job;
    int first_voice = 0;
    int blocks = 1;                 ///< In a cluster.
    int turns = 1;                  ///< Likewise.
    int turn_voices = pack_voices;  ///< Likewise, for floats.
    int shared_bytes = 0;
    std::byte* spill =
        nullptr;  ///< Each block's workspace, if that is too large for shared memory.
};

enum class Way : std::uint8_t { cluster, one_pack, two_packs, spilled };

/// With a `Width`, it is for that many residual channels alone, and with `Teams`, for segments of
/// that many layers.
template <class T, Way How, int Width = 0, int Teams = 0>
__global__ void __launch_bounds__(threads, 1)
    generate_steps(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 dynamic[];
    constexpr bool alone = How != Way::cluster, spilled = How == Way::spilled;
    constexpr int packs = How == Way::two_packs ? 2 : 1, voices = packs * pack_voices;
    Layout net = launch.net;
    net.value_bytes = sizeof(T);
    if (Width != 0) net.wide_residual = Width;
    // These are the same as they were, but now the compiler knows them.
    Workspace at = launch.at;
    const Workspace known{net, voices};
    at.x_floats = known.x_floats;
    at.input_row = known.input_row;
    const generate::Run& run = launch.job.run;

    const int blocks = alone ? 1 : launch.blocks, rank = static_cast<int>(blockIdx.x) % blocks;
    const int each = !alone && sizeof(T) == sizeof(float) ? launch.turn_voices : voices;
    const int room = alone ? each : launch.turns * each;
    const int first_voice = launch.first_voice + static_cast<int>(blockIdx.x) / blocks * room;
    const int count = min(room, run.count - first_voice);
    const int turns = alone ? 1 : (count - 1) / each + 1;
    auto* shared = reinterpret_cast<std::byte*>(dynamic);
    std::byte* memory = spilled ? launch.spill + std::size_t{blockIdx.x} * at.end() : shared;
    if (const int turn = thread() / voices, voice = thread() % voices; turn < turns) {
        generate::Voice own = run.voices[first_voice + min(turn * each + voice, count - 1)];
        own.position += run.first_step;
        reinterpret_cast<generate::Voice*>(memory + turn * at.seat_bytes + at.own)[voice] = own;
    }

    const bool head = rank == blocks - 1;
    const auto weights_from = [&](int segment) {
        return min(segment * net.segment_layers, net.layers) * net.layer_bytes();
    };
    const std::size_t first_weight = weights_from(rank);
    const std::size_t weight_bytes =
        (head ? net.weight_bytes() : weights_from(rank + 1)) - first_weight;
    const int used = spilled ? 0
                     : alone ? launch.at.end()
                     : head  ? launch.at.head_end
                             : launch.at.segment_end;
    const Weights weights{net.weights + first_weight, shared + used,
                          min(weight_bytes, static_cast<std::size_t>(launch.shared_bytes - used))};
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < weights.resident_bytes / sizeof(uint4); i += threads)
        reinterpret_cast<uint4*>(shared + used)[i] =
            __ldg(reinterpret_cast<const uint4*>(weights.all) + i);

    using Layers = Segment<T, packs, !alone, Width, Teams>;
    using End = Head<T, packs, !alone, Width, Teams>;
    const ClusterExchange<!alone> exchange{head ? 0 : rank + 1};
    const auto take_turns = [&](int steps, auto work) {
        for (int step = 0; step < steps; ++step) {
#pragma unroll 1
            for (int turn = 0; turn < turns; ++turn) {
                work(PackStep{net, at, launch.job, weights, first_weight, memory,
                              memory + turn * at.seat_bytes, first_voice + turn * each,
                              min(each, count - turn * each), step},
                     exchange.of_turn(turn));
            }
        }
    };
    if (alone || head) {
        take_turns(1, [](const PackStep& turn, auto boxes) { End{turn, boxes}.start(); });
        take_turns(run.steps, [&](const PackStep& turn, auto boxes) {
            for (int segment = 0; alone && segment < net.segments(); ++segment)
                Layers{turn, boxes}.run(segment);
            End{turn, boxes}.run();
        });
    } else {
        take_turns(run.steps, [&](const PackStep& turn, auto boxes) {
            Layers{turn, boxes}.run(opaque(rank));
        });
    }
    exchange.close();
}

using Function = void (*)(Launch);

struct Variant {
    Way way;
    int value_bytes, width, teams;
    Function function;

    [[nodiscard]] bool fits(Way wanted, const Layout& net) const {
        return way == wanted && value_bytes == net.value_bytes &&
               (width == 0 || width == net.wide_residual);
    }
};

template <class T, Way How, int Width = 0, int Teams = 0>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): there is none but in the instances
constexpr Variant variant{How, sizeof(T), Width, Teams, generate_steps<T, How, Width, Teams>};

// The first that fits is taken. Floats leave no registers for a second pack.
constexpr Variant variants[] = {
    variant<__half, Way::cluster, 64, 4>, variant<__half, Way::cluster, 128, 2>,
    variant<__half, Way::cluster, 256>,   variant<__half, Way::cluster>,
    variant<float, Way::cluster, 64, 2>,  variant<float, Way::cluster>,
    variant<__half, Way::two_packs, 64>,  variant<__half, Way::two_packs>,
    variant<__half, Way::one_pack>,       variant<float, Way::one_pack>,
    variant<__half, Way::spilled>,        variant<float, Way::spilled>};

Function function_for(Way way, const Layout& net) {
    return std::ranges::find_if(variants,
                                [&](const Variant& each) {
                                    return each.fits(way, net) && (each.teams == 0 || net.teams);
                                })
        ->function;
}

/// Shares the voices among so many clusters, unless a block for each pack would be quicker.
bool place_packs(Launch& launch, int blocks, int clusters) {
    const int voices = divide_up(launch.job.run.count, clusters);
    // Floats are multiplied voice by voice, so they take as many turns as hardly delay each other.
    const int free_turns = std::min(blocks, 4);
    const int fewest = launch.net.value_bytes == 2 ? pack_voices : divide_up(voices, free_turns);
    for (int each = std::min(fewest, pack_voices); each <= pack_voices; ++each) {
        const int turns = divide_up(voices, each);
        if (turns > std::min(blocks, most_turns)) continue;
        const Workspace seated{launch.net, pack_voices, turns};
        if (seated.end() > launch.shared_bytes) continue;
        launch.at = seated;
        launch.blocks = blocks;
        launch.turns = turns;
        launch.turn_voices = each;
        return true;
    }
    return false;
}

constexpr int static_bytes = 1024;

}  // namespace

Kernel::Kernel(Runtime& runtime, bool as_oldest) : runtime_{runtime} {
    const int device = runtime.location().device;
    multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, device);
    shared_bytes_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device) - static_bytes;
    const char* doing = "loading the generator's kernels";
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, variants[0].function), doing);
    const bool clusters = toolkit_has_clusters && about.ptxVersion >= 90 &&
                          attribute(cudaDevAttrClusterLaunch, device) != 0;
    for (const Variant& each : variants) {
        const Function function = each.function;
        check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   shared_bytes_),
              doing);
        if (clusters)
            check(cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
                  doing);
    }
    if (as_oldest) shared_bytes_ = std::min(shared_bytes_, (64 << 10) - static_bytes);
    if (clusters && !as_oldest) most_blocks_ = 16;
}

void Kernel::choose_segments(Layout& net) const {
    // More would save hops, but the last segment's skips are on the serial path.
    const int usual = 4, most = 8;
    const int least =
        most_blocks_ == 1 ? 1 : std::min((net.layers - 1) / (most_blocks_ - 1) + 1, most);
    for (const Variant& each : variants) {
        net.teams = most_blocks_ > 1 && each.fits(Way::cluster, net) && each.teams >= least;
        net.segment_layers = each.teams;
        if (net.teams) return;
    }
    for (net.segment_layers = std::max(usual, least); net.segment_layers > least;
         --net.segment_layers) {
        const std::size_t urgent =
            most_blocks_ == 1 ? 0 : net.layer_bytes() - 2 * net.square_bytes();
        if (Workspace{net, pack_voices}.segment_end + net.segment_layers * urgent <=
            static_cast<std::size_t>(shared_bytes_)) {
            break;
        }
    }
}

void Kernel::launch(const Layout& net, const generate::GenerateJob& job,
                    cudaStream_t stream) const {
    const bool half = net.value_bytes == 2;
    const int packs = divide_up(job.run.count, pack_voices);
    Launch launch{net, {net, pack_voices}, job};
    launch.shared_bytes = shared_bytes_;
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cudaLaunchConfig_t config{};
    config.blockDim = threads;
    config.dynamicSmemBytes = shared_bytes_;
    config.stream = stream;
    config.attrs = &cluster;
    const auto run = [&](Way way, int blocks) {
        config.gridDim = blocks;
        check(cudaLaunchKernelEx(&config, function_for(way, net), launch),
              "launching the generator");
    };

    if (launch.at.end() > shared_bytes_) {
        const std::size_t blocks = std::min(packs, multiprocessors_);
        const Temporary memory{runtime_, blocks * launch.at.end(), stream};
        launch.spill = memory.data();
        for (int pack = 0; pack < packs; pack += multiprocessors_) {
            launch.first_voice = pack * pack_voices;
            run(Way::spilled, std::min(packs - pack, multiprocessors_));
        }
        return;
    }
    // A cluster takes at most a pack for each of its blocks.
    if (const int blocks = net.segments() + 1;
        blocks <= most_blocks_ && packs <= multiprocessors_) {
        cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
        config.numAttrs = 1;
        config.gridDim = blocks;
        int at_once = 0;
        if (cudaOccupancyMaxActiveClusters(&at_once, function_for(Way::cluster, net), &config) !=
            cudaSuccess)
            cudaGetLastError();
        if (at_once > 0 && place_packs(launch, blocks, at_once)) {
            const int room = launch.turns * launch.turn_voices;
            return run(Way::cluster, divide_up(job.run.count, room) * blocks);
        }
        config.numAttrs = 0;
    }
    // Each block reads all the weights in each step, so fewer blocks leave the cache less to do.
    if (const Workspace wide{net, 2 * pack_voices};
        half && packs > multiprocessors_ && wide.end() <= shared_bytes_) {
        launch.at = wide;
        return run(Way::two_packs, (packs + 1) / 2);
    }
    run(Way::one_pack, packs);
}

}  // namespace sincline::detail::cuda::wavenet
