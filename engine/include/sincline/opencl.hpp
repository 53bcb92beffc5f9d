// OpenCL with options of your own, or on your own context and queue. For the rest, it is enough to
// name Backend::opencl.
//
//     const auto device = OpenClDevice::on_queue(queue);
//     const Array result = resampler.run(clips, {.location = device.location()})[0];
//     const auto [buffer, offset] = opencl_memory(result.device_data());
//
// OpenCL has handles where a view has pointers. So each buffer has addresses, which can be added
// to and passed like any others, but which the host must never read or write.
#pragma once

#include <sincline/array.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace sincline {

namespace detail::opencl {
class Context;
}  // namespace detail::opencl

/// How kernels read audio, taps and weights. What has no image is read as a buffer regardless.
enum class OpenClPath : std::uint8_t {
    automatic,  ///< Whichever measures faster.
    images,
    buffers,
};

struct OpenClOptions {
    OpenClPath path = OpenClPath::automatic;
    bool half_weights = false;  ///< Amps keep their matrices as 16-bit floats, and sum in 32.
};

/// A device with a number of its own, which any `device` setting or Location may name while this
/// or a copy lives. Whatever was made on it meanwhile lasts longer. All [control].
class OpenClDevice {
public:
    /// One that list_devices() has, in a new context. Throws BackendError if it is absent.
    explicit OpenClDevice(int index, const OpenClOptions& options = {});

    /// On the device and in the context of a cl_command_queue, which must keep its order.
    [[nodiscard]] static OpenClDevice on_queue(void* queue, const OpenClOptions& options = {});

    [[nodiscard]] Location location() const noexcept;

    /// The cl_command_queue that a null StreamHandle stands for.
    [[nodiscard]] void* queue() const noexcept;

    /// The address of a cl_mem's first byte, for an ArrayView or a Buffer. It retains the buffer.
    /// Throws ConfigError if that is not a buffer of this context.
    [[nodiscard]] std::shared_ptr<void> share(void* buffer) const;

private:
    explicit OpenClDevice(std::shared_ptr<detail::opencl::Context> context)
        : context_{std::move(context)} {}

    std::shared_ptr<detail::opencl::Context> context_;
};

struct OpenClMemory {
    void* buffer = nullptr;  ///< A cl_mem, for as long as the address is valid.
    std::size_t offset = 0;  ///< In bytes.
};

/// [control] Where an address lies. Throws ConfigError if that is not in OpenCL memory.
[[nodiscard]] OpenClMemory opencl_memory(const void* address);

}  // namespace sincline
