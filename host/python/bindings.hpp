// What the parts of sincline._core share. That module is internal: the Python files beside it
// check arguments, talk to the frameworks and hold the locks.
#pragma once

#include <sincline/array.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "host/python/gil.hpp"

namespace sincline::python {

namespace nb = nanobind;

/// Anyone's array, taken by DLPack with no copy.
using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<nb::c_contig>;
using Shape = std::vector<std::int64_t>;

/// A CUDA device's number, -1 for the host, or as in _kinds.py, an OpenCL device's from 65,536 on.
[[nodiscard]] inline Location location_of(int place) noexcept {
    constexpr int opencl = 1 << 16;
    if (place >= opencl) return {Backend::opencl, place - opencl};
    return place < 0 ? Location{} : Location{Backend::cuda, place};
}

/// For a batch whose work may leave a GPU that the caller has not named.
[[nodiscard]] inline Location named_or_automatic(std::optional<int> gpu) noexcept {
    return gpu ? location_of(*gpu) : Location{Backend::automatic};
}

[[nodiscard]] inline StreamHandle stream_of(std::uintptr_t handle) noexcept {
    return reinterpret_cast<StreamHandle>(handle);  // NOLINT(performance-no-int-to-ptr)
}

/// Of the types that the engine reads. Throws TypeError for another.
[[nodiscard]] SampleType type_of(const Input& array);

/// Which law of G.711 an array of uint8 holds, if any.
using Law = std::optional<SampleType>;

/// In samples.
[[nodiscard]] std::ptrdiff_t stride_of(const Input& array, std::size_t axis) noexcept;

/// Finished results in the library's own memory, from `array` on, to hand over in this shape.
struct Exported {
    Array array;
    Shape shape;
};

void bind_amp(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_bank(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_chain(nb::module_& module);
void bind_convolve(nb::module_& module);
void bind_device_stream(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_generate(nb::module_& module);
void bind_mel(nb::module_& module);
void bind_partition(nb::module_& module);
void bind_steps(nb::module_& module);
void bind_stream(nb::module_& module);

}  // namespace sincline::python
