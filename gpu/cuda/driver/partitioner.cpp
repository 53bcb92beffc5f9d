// Divides a GPU's multiprocessors by green contexts.
#include "engine/device/partitioner.hpp"

#include <cudaTypedefs.h>

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "engine/core/made_once.hpp"
#include "engine/core/os/process.hpp"
#include "gpu/cuda/driver/queue.hpp"

namespace sincline::detail {

#if CUDART_VERSION < 12040

std::unique_ptr<Partitioner> make_cuda_partitioner(int) {
    throw BackendError{"partitioning a GPU needs CUDA 12.4, but this build has CUDA 12." +
                       std::to_string(CUDART_VERSION % 1000 / 10) +
                       "; rebuild with a later toolkit"};
}

#else

namespace {

/// A function of the driver's, in the form that it had in CUDA 12.4. The runtime finds it, since
/// linking the driver would stop the program from starting without one.
template <class Pointer>
class DriverCall {
public:
    explicit DriverCall(const char* name) : name_{name} {
        void* found = nullptr;
#if CUDART_VERSION >= 12050
        const cudaError_t error =
            cudaGetDriverEntryPointByVersion(name, &found, 12'040, cudaEnableDefault);
#else
        const cudaError_t error = cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
        if (error != cudaSuccess || found == nullptr) {
            cudaGetLastError();  // so that nobody takes it for theirs
            throw BackendError{"partitioning a GPU needs a driver for CUDA 12.4 or later"};
        }
        function_ = reinterpret_cast<Pointer>(found);
    }

    [[nodiscard]] Pointer unchecked() const noexcept { return function_; }

    template <class... Arguments>
    void operator()(Arguments... arguments) const {
        // The runtime numbers its errors as the driver does.
        cuda::check(static_cast<cudaError_t>(function_(arguments...)),
                    std::string{"partitioning the GPU, in "} + name_);
    }

private:
    const char* name_;
    Pointer function_ = nullptr;
};

class GreenPartitioner final : public Partitioner {
public:
    /// With the context current.
    GreenPartitioner(std::shared_ptr<cuda::Context> context, int index)
        : context_{std::move(context)}, index_{index} {
        CUdevResource all{};
        get_device_(&device_, index);
        get_resource_(device_, &all, CU_DEV_RESOURCE_TYPE_SM);
        multiprocessors_ = static_cast<int>(all.sm.smCount);
        // The driver rounds each request up to what it can do, and refuses some.
        for (unsigned least = 1; least < all.sm.smCount; ++least) {
            Split split{};
            unsigned groups = 1;
            const CUresult result =
                split_.unchecked()(&split.model, &groups, &all, &split.kept, 0, least);
            if (result != CUDA_SUCCESS || groups == 0) continue;
            const int kept = multiprocessors_ - static_cast<int>(split.model.sm.smCount);
            if (kept > 0) splits_.emplace(kept, split);
        }
        if (splits_.empty()) {
            throw BackendError{"the driver cannot divide this GPU's " +
                               std::to_string(multiprocessors_) + " multiprocessors"};
        }
    }

    [[nodiscard]] int multiprocessors() const noexcept override { return multiprocessors_; }

    [[nodiscard]] std::vector<int> choices() const override {
        std::vector<int> all;
        all.reserve(splits_.size());
        for (const auto& [kept, split] : splits_) all.push_back(kept);
        return all;
    }

    std::unique_ptr<Queue> make_queue(int kept) override {
        return cuda::make_queue(context_, false, make_stream(splits_.at(kept).kept));
    }

    StreamHandle model_stream(int kept) override {
        // Never freed: a framework uses a stream for as long as it has memory from it, even at
        // exit.
        using Streams = std::map<std::pair<int, int>, std::shared_ptr<CUstream_st>>;
        static constinit std::atomic<Streams*> slot{nullptr};
        Streams& streams = made_once(slot, [] { return Streams{}; });
        const std::pair key{index_, kept};
        {
            const std::scoped_lock lock{cache_mutex()};
            if (const auto found = streams.find(key); found != streams.end())
                return found->second.get();
        }
        const auto made = make_stream(splits_.at(kept).model);
        const std::scoped_lock lock{cache_mutex()};
        return streams.try_emplace(key, made).first->second.get();
    }

private:
    /// The model has the group, since only that is sure to run clusters of thread blocks.
    struct Split {
        CUdevResource model, kept;
    };

    /// In a green context of its own, which ends with it.
    [[nodiscard]] std::shared_ptr<CUstream_st> make_stream(CUdevResource resource) const {
        const auto scope = cuda::enter(*context_);  // It also undoes set_current_.
        CUdevResourceDesc description = nullptr;
        describe_(&description, &resource, 1U);
        CUgreenCtx green = nullptr;
        create_(&green, description, device_, CU_GREEN_CTX_DEFAULT_STREAM);
        const std::shared_ptr<CUgreenCtx_st> owner{green, destroy_.unchecked()};
        // cuGreenCtxStreamCreate would do this, but only from CUDA 12.5.
        CUcontext context = nullptr;
        as_context_(&context, green);
        set_current_(context);
        CUstream stream = nullptr;
        create_stream_(&stream, CU_STREAM_NON_BLOCKING);
        return {stream,
                [owner, destroy = destroy_stream_.unchecked()](CUstream ended) { destroy(ended); }};
    }

    DriverCall<PFN_cuDeviceGet_v2000> get_device_{"cuDeviceGet"};
    DriverCall<PFN_cuDeviceGetDevResource_v12040> get_resource_{"cuDeviceGetDevResource"};
    DriverCall<PFN_cuDevSmResourceSplitByCount_v12040> split_{"cuDevSmResourceSplitByCount"};
    DriverCall<PFN_cuDevResourceGenerateDesc_v12040> describe_{"cuDevResourceGenerateDesc"};
    DriverCall<PFN_cuGreenCtxCreate_v12040> create_{"cuGreenCtxCreate"};
    DriverCall<PFN_cuGreenCtxDestroy_v12040> destroy_{"cuGreenCtxDestroy"};
    DriverCall<PFN_cuCtxFromGreenCtx_v12040> as_context_{"cuCtxFromGreenCtx"};
    DriverCall<PFN_cuCtxSetCurrent_v4000> set_current_{"cuCtxSetCurrent"};
    DriverCall<PFN_cuStreamCreate_v2000> create_stream_{"cuStreamCreate"};
    DriverCall<PFN_cuStreamDestroy_v4000> destroy_stream_{"cuStreamDestroy"};

    std::shared_ptr<cuda::Context> context_;
    int index_;
    CUdevice device_ = 0;
    int multiprocessors_ = 0;
    std::map<int, Split> splits_;  // by the number kept
};

}  // namespace

std::unique_ptr<Partitioner> make_cuda_partitioner(int index) {
    const auto context = std::make_shared<cuda::Context>(index);
    const auto scope = cuda::enter(*context);
    return std::make_unique<GreenPartitioner>(context, index);
}

#endif

}  // namespace sincline::detail
