#include "gpu/cuda/generate/kernel.hpp"

#include "engine/backend/temporary.hpp"
#include "gpu/cuda/context.hpp"
#include "gpu/cuda/generate/block.cuh"

namespace sincline::detail::cuda::wavenet {
namespace {

struct Launch {
    Layout net;
    Workspace at;
    generate::GenerateJob job;
    int first_voice = 0;
    int blocks = 1;  ///< In a cluster.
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
    __shared__ uint4 own_words[voices * sizeof(generate::Voice) / sizeof(uint4)];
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
    const int first_voice = launch.first_voice + static_cast<int>(blockIdx.x) / blocks * voices;
    const int count = min(voices, run.count - first_voice);
    auto* own = reinterpret_cast<generate::Voice*>(own_words);
    if (const int voice = static_cast<int>(threadIdx.x); voice < voices) {
        own[voice] = run.voices[first_voice + min(voice, count - 1)];
        own[voice].position += run.first_step;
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
    auto* shared = reinterpret_cast<std::byte*>(dynamic);
    const Weights weights{net.weights + first_weight, shared + used,
                          min(weight_bytes, static_cast<std::size_t>(launch.shared_bytes - used))};
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < weights.resident_bytes / sizeof(uint4); i += threads)
        reinterpret_cast<uint4*>(shared + used)[i] =
            __ldg(reinterpret_cast<const uint4*>(weights.all) + i);

    Block<T, packs, !alone, Width, Teams> block{
        net,
        at,
        launch.job,
        own,
        first_voice,
        count,
        Mail<!alone>{head ? 0 : rank + 1},
        weights,
        first_weight,
        spilled ? launch.spill + std::size_t{blockIdx.x} * launch.at.end() : shared};
    if (head) block.start_head();
    for (; (alone || head) && block.step < run.steps; ++block.step) {
        for (int segment = 0; alone && segment < net.segments(); ++segment)
            block.run_segment(segment);
        block.run_head();
    }
    for (; !alone && block.step < run.steps; ++block.step) block.run_segment(rank);
    block.mail.close();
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

constexpr int static_bytes = 1024;

int attribute(cudaDeviceAttr which, int device) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking about the device");
    return value;
}

}  // namespace

Kernel::Kernel(Bulk& bulk, bool as_oldest) : bulk_{bulk} {
    const int device = bulk.location().device;
    multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, device);
    shared_bytes_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device) - static_bytes;
    const char* doing = "loading the generator's kernels";
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, variants[0].function), doing);
    const bool clusters =
        about.ptxVersion >= 90 && attribute(cudaDevAttrClusterLaunch, device) != 0;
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
    const int packs = (job.run.count - 1) / pack_voices + 1;
    Launch launch{.net = net, .at = {net, pack_voices}, .job = job, .shared_bytes = shared_bytes_};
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
        const Temporary memory{bulk_, blocks * launch.at.end(), stream};
        launch.spill = memory.data();
        for (int pack = 0; pack < packs; pack += multiprocessors_) {
            launch.first_voice = pack * pack_voices;
            run(Way::spilled, std::min(packs - pack, multiprocessors_));
        }
        return;
    }
    if (const int blocks = net.segments() + 1;
        blocks <= most_blocks_ && packs * blocks <= multiprocessors_) {
        cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
        config.numAttrs = 1;
        config.gridDim = packs * blocks;
        int at_once = 0;
        if (cudaOccupancyMaxActiveClusters(&at_once, function_for(Way::cluster, net), &config) !=
            cudaSuccess)
            cudaGetLastError();
        if (packs <= at_once) {
            launch.blocks = blocks;
            return run(Way::cluster, packs * blocks);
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
