// Arrays on their way in and out by DLPack.
#include <dlpack/dlpack.h>
#include <nanobind/stl/pair.h>

#include <memory>
#include <utility>

#include "host/python/bindings.hpp"

namespace sincline::python {
namespace {

constexpr const char* unclaimed = "dltensor";

/// The library's tensor under another shape. Its deleter needs no GIL, so any thread may call it.
struct Reshaped {
    explicit Reshaped(const Exported& result)
        : shape{result.shape}, original{result.array.to_dlpack()} {
        tensor.dl_tensor = original->dl_tensor;
        tensor.dl_tensor.ndim = static_cast<int>(shape.size());
        tensor.dl_tensor.shape = shape.data();
        tensor.dl_tensor.strides = nullptr;
        tensor.manager_ctx = this;
        tensor.deleter = [](DLManagedTensor* self) {
            delete static_cast<Reshaped*>(self->manager_ctx);
        };
    }
    ~Reshaped() { original->deleter(original); }
    Reshaped(const Reshaped&) = delete;
    Reshaped& operator=(const Reshaped&) = delete;

    Shape shape;
    DLManagedTensor* original;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): it is filled at once
    DLManagedTensor tensor{};
};

void drop_if_unclaimed(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, unclaimed) == 0) return;
    auto* tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, unclaimed));
    tensor->deleter(tensor);
}

/// The result is finished, so the consumer's stream has nothing to wait for.
nb::object to_capsule(const Exported& result, const nb::kwargs& /*stream*/) {
    auto* reshaped = new Reshaped{result};
    PyObject* capsule = PyCapsule_New(&reshaped->tensor, unclaimed, drop_if_unclaimed);
    if (capsule != nullptr) return nb::steal(capsule);
    delete reshaped;
    throw nb::python_error{};
}

std::pair<int, int> device_of(const Exported& result) {
    const Location location = result.array.view().location;
    return {location.backend == Backend::cuda ? kDLCUDA : kDLCPU, location.device};
}

}  // namespace

SampleType type_of(const Input& array) {
    using enum SampleType;
    static constexpr std::pair<nb::dlpack::dtype, SampleType> types[] = {
        {nb::dtype<float>(), float32},      {nb::dtype<double>(), float64},
        {nb::dtype<std::int8_t>(), int8},   {nb::dtype<std::uint8_t>(), uint8},
        {nb::dtype<std::int16_t>(), int16}, {nb::dtype<std::uint16_t>(), uint16},
        {nb::dtype<std::int32_t>(), int32}, {nb::dtype<std::uint32_t>(), uint32}};
    for (const auto& [dtype, type] : types) {
        if (dtype == array.dtype()) return type;
    }
    throw nb::type_error("samples must be float32, float64, or integers of 8, 16 or 32 bits");
}

std::ptrdiff_t stride_of(const Input& array, std::size_t axis) noexcept {
    // CuPy divides a negative stride in bytes as if it were unsigned. Multiplying undoes that.
    const std::uint64_t bytes = static_cast<std::uint64_t>(array.stride(axis)) * array.itemsize();
    return static_cast<std::ptrdiff_t>(bytes) / static_cast<std::ptrdiff_t>(array.itemsize());
}

void bind_arrays(nb::module_& module) {
    nb::class_<Exported>(module, "Exported")
        .def("__dlpack__", &to_capsule)
        .def("__dlpack_device__", &device_of);
}

}  // namespace sincline::python
