// A stream for a model, which leaves part of the GPU to the audio.
#include <sincline/partition.hpp>

#include <nanobind/stl/tuple.h>

#include "host/python/bindings.hpp"

namespace sincline::python {

void bind_partition(nb::module_& module) {
    module.def(
        "partition_gpu",
        [](int device, int keep) {
            const GpuPartition made = partition_gpu({.device = device, .keep = keep});
            return std::tuple{reinterpret_cast<std::uintptr_t>(made.model_stream),
                              made.model_multiprocessors, made.kept_multiprocessors};
        },
        nb::call_guard<Interruptible>{});
}

}  // namespace sincline::python
