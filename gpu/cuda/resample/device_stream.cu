// A stream whose blocks, history and results all lie on the device.
#include "engine/processors/resample/device_stream.hpp"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/kernels.hpp"
#include "gpu/cuda/resample/live_tile.cuh"

namespace sincline::detail::cuda {
namespace {

constexpr int intake_threads = 256;

__global__ void take_block(const __grid_constant__ IntakeJob job) {
    const Frames frame = job.frames.begin + Frames{blockIdx.x} * intake_threads + threadIdx.x;
    if (frame >= job.frames.end) return;
    const ClipSpan& block = job.block;
    double sample = 0;
    if (frame >= block.frames.begin && frame < block.frames.end) {
        with_codec(block.type, [&]<class Codec>(Codec) {
            const auto* first = block.at<const typename Codec::Stored>(blockIdx.y, frame);
            sample = Codec::template decode<double>(*first);
#pragma unroll 1
            for (std::int64_t row = 1; row < job.mixed_rows; ++row)
                sample += Codec::template decode<double>(first[row * block.row_stride]);
        });
        if (job.mixed_rows > 1) sample /= static_cast<double>(job.mixed_rows);
    }
    if (!(fabs(sample) <= job.limit)) {
        sample = 0;
        atomicAdd(reinterpret_cast<unsigned long long*>(job.bad_samples), 1ULL);
    }
    encode_sample(job.to.data, job.to.index(blockIdx.y, frame), job.to.type, sample);
}

constexpr int tile_threads = 1024;

template <class T>
__global__ void __launch_bounds__(tile_threads)
    resample_block(const __grid_constant__ ResampleJob job, ResampleTiling tiling, ClipSpan out) {
    __shared__ ResampleShared shared;
    ResampleTile<T>{job, tiling, blockIdx.x, shared}.run(
        [&](int channel, Frames frame, double sum) {
            store_sample(out.data,
                         channel * out.row_stride + (frame - out.frames.begin) * out.frame_stride,
                         out.type, static_cast<T>(sum));
        });
}

class Kernels final : public DeviceStreamKernel {
public:
    explicit Kernels(const BatchSetup& setup) : context_{setup.context} {
        load_kernel(reinterpret_cast<const void*>(take_block));
        load_kernel(reinterpret_cast<const void*>(resample_block<float>));
        load_kernel(reinterpret_cast<const void*>(resample_block<double>));
    }

    void take(const IntakeJob& job, StreamHandle stream) override {
        const auto scope = enter(*context_);
        const dim3 blocks(divide_up(job.frames.size(), intake_threads), job.channels);
        take_block<<<blocks, intake_threads, 0, native(stream)>>>(job);
        check(cudaGetLastError(), "taking a block");
    }

    void resample(const ResampleJob& job, const ClipSpan& out, StreamHandle stream) override {
        const auto scope = enter(*context_);
        // A short block is done sooner in tiles that give each warp one output.
        const bool few =
            ResampleTiling{job}.tiles * 8 <= static_cast<unsigned>(context_->multiprocessors());
        const ResampleTiling tiling{job, few ? tile_threads / 32 : ResampleTiling::most_outputs};
        const auto kernel = job.io.history.type == SampleType::float32 ? resample_block<float>
                                                                       : resample_block<double>;
        kernel<<<tiling.tiles, tile_threads, 0, native(stream)>>>(job, tiling, out);
        check(cudaGetLastError(), "resampling a block");
    }

private:
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<BatchKernel> device_stream(const BatchSetup& setup) {
    return std::make_unique<Kernels>(setup);
}

}  // namespace sincline::detail::cuda
