// Device memory. OpenCL 1.2 has no pointers, and jobs are full of them. So each buffer is given
// addresses that are reserved but lead nowhere, and an address is turned back at a launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/opencl/driver/limits.hpp"

namespace sincline::detail::opencl {

/// What the image over a buffer holds, four to a texel.
enum class Texels : std::uint8_t { none, floats, halves };

/// A buffer, and if it is not too large, an image of the same memory.
struct DeviceBuffer {
    DeviceBuffer(cl_context owner, Owned<cl_mem> memory, std::size_t bytes);
    ~DeviceBuffer();
    DeviceBuffer(const DeviceBuffer&) = delete;
    DeviceBuffer& operator=(const DeviceBuffer&) = delete;

    cl_context context;
    Owned<cl_mem> handle, image;
    Texels texels = Texels::none;
    std::size_t size;
    std::byte* address;
    std::byte* host = nullptr;                ///< If it stands in for host memory.
    std::shared_ptr<DeviceBuffer> converted;  ///< The same constants in another type, if any.
};

struct Place {
    DeviceBuffer* buffer = nullptr;
    std::int64_t offset = 0;

    template <class T>
    [[nodiscard]] std::int64_t in_units_of() const noexcept {
        return offset / std::int64_t{sizeof(T)};
    }
};

/// It has no buffer if the address is not one of ours.
[[nodiscard]] Place find(const void* address);
[[nodiscard]] DeviceBuffer* find_buffer(cl_mem handle);

/// Making a buffer or an image is slow, so they are kept. None is freed before its work is over,
/// since PoCL would free an image at once. All [control], from any thread.
class BufferPool {
public:
    BufferPool(cl_context context, const Limits& limits);

    /// One for its caller to keep. It holds a copy of `contents`, if any.
    [[nodiscard]] std::unique_ptr<DeviceBuffer> make(std::size_t bytes, Texels texels,
                                                     const void* contents = nullptr);

    /// Not cleared, and ready in the queue's order.
    [[nodiscard]] std::unique_ptr<DeviceBuffer> take(std::size_t bytes, Texels texels,
                                                     cl_command_queue queue);

    /// For use after all that the queue holds so far.
    void give(std::unique_ptr<DeviceBuffer> buffer, cl_command_queue queue) noexcept;

    /// Keeps these alive until all that the queue holds so far is over.
    void hold(std::vector<std::shared_ptr<DeviceBuffer>> buffers, cl_command_queue queue);

    /// Frees all that is idle. With `wait`, also what will be once its work is over, for up to
    /// 10 s. Returns whether nothing is left.
    bool trim(bool wait) noexcept;

    /// The most that one image of floats can hold, or without images, one buffer.
    [[nodiscard]] std::int64_t tile_bytes() const noexcept;

private:
    struct Idle {
        std::unique_ptr<DeviceBuffer> buffer;
        cl_command_queue queue;
        Owned<cl_event> last_use;
    };

    void free_down_to(std::size_t count, std::size_t bytes);
    [[nodiscard]] std::size_t image_bytes(Texels texels) const noexcept;

    cl_context context_;
    const Limits& limits_;
    bool float_images_ = false, half_images_ = false;
    std::mutex mutex_;
    std::vector<Idle> idle_;  // oldest first
    std::vector<std::pair<std::vector<std::shared_ptr<DeviceBuffer>>, Owned<cl_event>>> held_;
    std::size_t idle_bytes_ = 0;
};

}  // namespace sincline::detail::opencl
