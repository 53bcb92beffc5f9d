// Copies between host memory and its stand-in on the device. They go by way of memory that the
// driver has pinned, since from any other it takes a thread of its own and far longer.
#pragma once

#include <vector>

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// The same bytes of some rows, in a stand-in and in its host memory.
struct Rectangle {
    const DeviceBuffer* buffer;
    std::size_t first, width, rows, pitch;
};

/// All [worker] but its making. They throw DriverError.
class Transfers {
public:
    Transfers(Context& context, cl_command_queue queue);
    ~Transfers();
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;

    void upload(const Rectangle& part);
    void download(const Rectangle& part);

    /// Waits for all that is queued. Only then have the downloads arrived.
    void finish();

private:
    /// Where a rectangle lies on the host while it travels.
    struct StagedCopy {
        Rectangle part;
        std::byte* data;
        std::size_t pitch;
    };

    [[nodiscard]] StagedCopy stage(const Rectangle& part);
    template <class Call>
    void enqueue(const StagedCopy& copy, Call call, cl_event* event);

    cl_command_queue queue_;
    Owned<cl_mem> pinned_;
    std::byte* staging_;
    std::size_t used_ = 0;
    std::vector<StagedCopy> downloads_;
    Owned<cl_event> last_;  // only an event tells of a kernel that failed as it ran
};

}  // namespace sincline::detail::opencl
