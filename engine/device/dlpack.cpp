// Arrays to and from DLPack tensors.
#include <dlpack/dlpack.h>
#include <sincline/array.hpp>
#include <sincline/opencl.hpp>

#include <algorithm>
#include <array>
#include <string>

#include "engine/device/runtime.hpp"

namespace sincline {
namespace {

DLDataType data_type(SampleType type) {
    using enum SampleType;
    const bool is_float = type == float32 || type == float64 || type == float16;
    const bool is_signed = type == int8 || type == int16 || type == int32;
    const auto code = type == bfloat16 ? kDLBfloat
                      : is_float       ? kDLFloat
                      : is_signed      ? kDLInt
                                       : kDLUInt;
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sample_bytes(type)), 1};
}

SampleType sample_type(DLDataType given) {
    for (int index = 0; index <= static_cast<int>(SampleType::uint32); ++index) {
        const auto type = static_cast<SampleType>(index);
        const DLDataType known = data_type(type);
        if (given.code == known.code && given.bits == known.bits && given.lanes == 1) return type;
    }
    throw ConfigError{"the tensor's type (DLPack code " + std::to_string(given.code) + ", " +
                      std::to_string(given.bits) + " bits, " + std::to_string(given.lanes) +
                      " lanes) is neither a float nor an integer of up to 32 bits"};
}

Location location(DLDevice device) {
    const DLDeviceType type = device.device_type;
    if (type == kDLCPU || type == kDLCUDAHost) return {};
    if (type == kDLCUDA || type == kDLCUDAManaged) return {Backend::cuda, device.device_id};
    if (type == kDLOpenCL) return {Backend::opencl, device.device_id};
    throw ConfigError{"the tensor lies on DLPack device type " + std::to_string(type) +
                      ", but must lie on the host, or a CUDA or OpenCL device"};
}

struct Export {
    Array owner;
    std::array<std::int64_t, 2> shape;
    std::array<std::int64_t, 2> strides;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): it is filled at once
    DLManagedTensor tensor{};
};

}  // namespace

ArrayView ArrayView::of(const DLManagedTensor& tensor) {
    const DLTensor& given = tensor.dl_tensor;
    if (given.ndim != 1 && given.ndim != 2) {
        throw ConfigError{"the tensor has " + std::to_string(given.ndim) +
                          " dimensions, but must have (frames) or (rows, frames)"};
    }
    const int last = given.ndim - 1;
    // For OpenCL, DLPack holds the buffer's handle.
    const bool handle = given.device.device_type == kDLOpenCL && given.data != nullptr;
    const auto* base =
        static_cast<const std::byte*>(handle ? detail::opencl_address(given.data) : given.data);
    return {.data = base ? base + given.byte_offset : nullptr,
            .type = sample_type(given.dtype),
            .rows = last == 0 ? 1 : given.shape[0],
            .frames = given.shape[last],
            .row_stride = given.strides ? given.strides[0] : given.shape[last],
            .frame_stride = given.strides ? given.strides[last] : 1,
            .location = sincline::location(given.device)};
}

DLManagedTensor* Array::to_dlpack() const {
    const Backend backend = view_.location.backend;
    const OpenClMemory memory = backend == Backend::opencl && view_.data != nullptr
                                    ? opencl_memory(view_.data)
                                    : OpenClMemory{const_cast<void*>(view_.data)};
    auto* made =
        new Export{*this, {view_.rows, view_.frames}, {view_.row_stride, view_.frame_stride}};
    const DLDeviceType type = backend == Backend::cpu    ? kDLCPU
                              : backend == Backend::cuda ? kDLCUDA
                                                         : kDLOpenCL;
    made->tensor = {
        .dl_tensor = {.data = memory.buffer,
                      .device = {type, view_.location.device},
                      .ndim = 2,
                      .dtype = data_type(view_.type),
                      .shape = made->shape.data(),
                      .strides = made->strides.data(),
                      .byte_offset = memory.offset},
        .manager_ctx = made,
        .deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
    return &made->tensor;
}

}  // namespace sincline
