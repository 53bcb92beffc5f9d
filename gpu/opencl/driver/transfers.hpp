// Copies between host memory and its stand-in on the device. They go by way of memory that the
// driver has pinned, since from any other it takes a thread of its own and far longer.
#pragma once

#include <vector>

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// The same bytes of some rows, in a stand-in and in its host memory.
struct Rectangle {
    const Block* block;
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
    struct Parcel {
        Rectangle part;
        std::byte* data;
        std::size_t pitch;
    };

    [[nodiscard]] Parcel make_room(const Rectangle& part);
    template <class Call>
    void enqueue(const Parcel& parcel, Call call, cl_event* event);

    cl_command_queue queue_;
    Owned<cl_mem> pinned_;
    std::byte* room_;
    std::size_t used_ = 0;
    std::vector<Parcel> coming_back_;
    Owned<cl_event> last_;  // only an event tells of a kernel that failed as it ran
};

}  // namespace sincline::detail::opencl
