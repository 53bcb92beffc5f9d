#include "gpu/cuda/generate/kernel.hpp"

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

template <class T, int Packs, bool Spilled>
__global__ void __launch_bounds__(threads, 1)
    generate_steps(const __grid_constant__ Launch launch) {
    extern __shared__ uint4 dynamic[];
    constexpr int voices = Packs * pack_voices;
    __shared__ uint4 own_words[voices * sizeof(generate::Voice) / sizeof(uint4)];
    const Layout& net = launch.net;
    const generate::Run& run = launch.job.run;

    const int rank = static_cast<int>(blockIdx.x) % launch.blocks;
    const int first_voice =
        launch.first_voice + static_cast<int>(blockIdx.x) / launch.blocks * voices;
    const int count = min(voices, run.count - first_voice);
    auto* own = reinterpret_cast<generate::Voice*>(own_words);
    if (const int voice = static_cast<int>(threadIdx.x); voice < voices) {
        own[voice] = run.voices[first_voice + min(voice, count - 1)];
        own[voice].position += run.first_step;
    }

    const bool head = rank == launch.blocks - 1, alone = launch.blocks == 1;
    const int end_segment = alone ? net.segments() : head ? 0 : rank + 1;
    const auto weights_from = [&](int segment) {
        return min(segment * net.segment_layers, net.layers) * net.layer_bytes();
    };
    const std::size_t first_weight = weights_from(rank);
    const std::size_t weight_bytes =
        (head ? net.weight_bytes() : weights_from(rank + 1)) - first_weight;
    const int used = Spilled ? 0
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

    Block<T, Packs> block{
        net,
        launch.at,
        launch.job,
        own,
        first_voice,
        count,
        rank,
        Mail{launch.blocks},
        weights,
        first_weight,
        Spilled ? launch.spill + std::size_t{blockIdx.x} * launch.at.end() : shared};
    if (head) block.start_head();
    for (; block.step < run.steps; ++block.step) {
        for (int segment = rank; segment < end_segment; ++segment) block.run_segment(segment);
        if (head) block.run_head();
    }
    block.mail.close();
}

using Function = void (*)(Launch);

// Floats leave no registers for a second pack.
constexpr Function one_pack[] = {generate_steps<float, 1, false>, generate_steps<__half, 1, false>};
constexpr Function spilled[] = {generate_steps<float, 1, true>, generate_steps<__half, 1, true>};
constexpr Function two_packs = generate_steps<__half, 2, false>;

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
    check(cudaFuncGetAttributes(&about, two_packs), doing);
    const bool clusters =
        about.ptxVersion >= 90 && attribute(cudaDevAttrClusterLaunch, device) != 0;
    for (const Function function : {one_pack[0], one_pack[1], spilled[0], spilled[1], two_packs}) {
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

int Kernel::segment_layers(Layout net) const {
    // More would save hops, but the last segment's skips are on the serial path.
    const int usual = 4, most = 8;
    const int least =
        most_blocks_ == 1 ? 1 : std::min((net.layers - 1) / (most_blocks_ - 1) + 1, most);
    for (net.segment_layers = std::max(usual, least); net.segment_layers > least;
         --net.segment_layers) {
        const std::size_t urgent =
            most_blocks_ == 1 ? 0 : net.layer_bytes() - 2 * net.square_bytes();
        if (Workspace{net, pack_voices}.segment_end + net.segment_layers * urgent <=
            static_cast<std::size_t>(shared_bytes_)) {
            break;
        }
    }
    return net.segment_layers;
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
    const auto run = [&](Function function, int blocks) {
        config.gridDim = blocks;
        check(cudaLaunchKernelEx(&config, function, launch), "launching the generator");
    };

    if (launch.at.end() > shared_bytes_) {
        const std::size_t blocks = std::min(packs, multiprocessors_);
        const auto release = [&](void* address) { bulk_.free(address, stream); };
        const std::unique_ptr<void, decltype(release)> memory{
            bulk_.allocate(blocks * launch.at.end(), stream), release};
        launch.spill = static_cast<std::byte*>(memory.get());
        for (int pack = 0; pack < packs; pack += multiprocessors_) {
            launch.first_voice = pack * pack_voices;
            run(spilled[half], std::min(packs - pack, multiprocessors_));
        }
        return;
    }
    if (const int blocks = net.segments() + 1;
        blocks <= most_blocks_ && packs * blocks <= multiprocessors_) {
        cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
        config.numAttrs = 1;
        config.gridDim = packs * blocks;
        int at_once = 0;
        if (cudaOccupancyMaxActiveClusters(&at_once, one_pack[half], &config) != cudaSuccess)
            cudaGetLastError();
        if (packs <= at_once) {
            launch.blocks = blocks;
            return run(one_pack[half], packs * blocks);
        }
        config.numAttrs = 0;
    }
    // Each block reads all the weights in each step, so fewer blocks leave the cache less to do.
    if (const Workspace wide{net, 2 * pack_voices};
        half && packs > multiprocessors_ && wide.end() <= shared_bytes_) {
        launch.at = wide;
        return run(two_packs, (packs + 1) / 2);
    }
    run(one_pack[half], packs);
}

}  // namespace sincline::detail::cuda::wavenet
