#include "gpu/opencl/driver/memory.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <new>
#include <shared_mutex>

#include "engine/core/os/memory.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/core/ratio.hpp"

namespace sincline::detail::opencl {
namespace {

struct Registry {
    std::shared_mutex mutex;
    std::map<const std::byte*, DeviceBuffer*, std::greater<>> buffers;
};

/// Never destroyed, as a caller's static objects may outlive ours.
Registry& registry() {
    static Registry& all = *new Registry;
    return all;
}

cl_image_format format_of(Texels texels) {
    return {CL_RGBA,
            static_cast<cl_channel_type>(texels == Texels::halves ? CL_HALF_FLOAT : CL_FLOAT)};
}

std::size_t texel_bytes(Texels texels) {
    return texels == Texels::halves ? 8 : 16;
}

}  // namespace

DeviceBuffer::DeviceBuffer(cl_context owner, Owned<cl_mem> memory, std::size_t bytes)
    : context{owner}, handle{std::move(memory)}, size{bytes} {
    // One more, so that its end is not the start of another.
    address = static_cast<std::byte*>(os::reserve_addresses(size + 1));
    const std::scoped_lock lock{registry().mutex};
    registry().buffers.emplace(address, this);
}

DeviceBuffer::~DeviceBuffer() {
    if (!usable()) return;
    const std::scoped_lock lock{registry().mutex};
    registry().buffers.erase(address);
    os::release_addresses(address, size + 1);
}

Place find(const void* address) {
    if (!usable()) return {};
    const auto* byte = static_cast<const std::byte*>(address);
    const std::shared_lock lock{registry().mutex};
    const auto entry = registry().buffers.lower_bound(byte);
    if (entry == registry().buffers.end()) return {};
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(byte) - reinterpret_cast<std::uintptr_t>(entry->first);
    return offset <= entry->second->size ? Place{entry->second, static_cast<std::int64_t>(offset)}
                                         : Place{};
}

DeviceBuffer* find_buffer(cl_mem handle) {
    if (!usable()) return nullptr;
    const std::shared_lock lock{registry().mutex};
    for (const auto& [address, buffer] : registry().buffers) {
        if (buffer->handle.get() == handle) return buffer;
    }
    return nullptr;
}

BufferPool::BufferPool(cl_context context, const Limits& limits)
    : context_{context}, limits_{limits} {
    if (limits.image_texels == 0) return;
    cl_uint count = 0;
    const auto list = [&](std::vector<cl_image_format> formats) {
        check(api().clGetSupportedImageFormats(context, CL_MEM_READ_ONLY,
                                               CL_MEM_OBJECT_IMAGE1D_BUFFER, formats.size(),
                                               formats.empty() ? nullptr : formats.data(), &count),
              "listing image formats");
        return formats;
    };
    list({});
    for (const auto [order, type] : list(std::vector<cl_image_format>(count))) {
        float_images_ = float_images_ || (order == CL_RGBA && type == CL_FLOAT);
        half_images_ = half_images_ || (order == CL_RGBA && type == CL_HALF_FLOAT);
    }
}

std::size_t BufferPool::image_bytes(Texels texels) const noexcept {
    const bool there =
        texels == Texels::floats ? float_images_ : texels == Texels::halves && half_images_;
    return there ? limits_.image_texels * texel_bytes(texels) : 0;
}

std::int64_t BufferPool::tile_bytes() const noexcept {
    return std::min<std::int64_t>(limits_.buffer_bytes,
                                  float_images_ ? image_bytes(Texels::floats) : INT64_MAX);
}

std::unique_ptr<DeviceBuffer> BufferPool::make(std::size_t bytes, Texels texels,
                                               const void* contents) {
    const std::string doing = "allocating " + std::to_string(bytes) + " bytes";
    if (bytes > static_cast<std::size_t>(limits_.buffer_bytes)) {
        throw BackendError{"OpenCL failed while " + doing +
                           ": this device's buffers hold at most " +
                           std::to_string(limits_.buffer_bytes)};
    }
    const auto allocate = [&] {
        return create(doing.c_str(), api().clCreateBuffer, context_,
                      CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0), bytes,
                      const_cast<void*>(contents));
    };
    std::unique_ptr<DeviceBuffer> buffer;
    try {
        buffer = std::make_unique<DeviceBuffer>(context_, allocate(), bytes);
    } catch (const DriverError&) {
        trim(true);
        buffer = std::make_unique<DeviceBuffer>(context_, allocate(), bytes);
    }
    buffer->texels = texels;
    if (bytes <= image_bytes(texels)) {
        const cl_image_format format = format_of(texels);
        cl_image_desc shape{};
        shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
        shape.image_width = bytes / texel_bytes(texels);
        shape.buffer = buffer->handle.get();
        buffer->image = create(doing.c_str(), api().clCreateImage, context_, CL_MEM_READ_ONLY,
                               &format, &shape, nullptr);
    }
    return buffer;
}

std::unique_ptr<DeviceBuffer> BufferPool::take(std::size_t bytes, Texels texels,
                                               cl_command_queue queue) {
    // Four sizes to the octave, but none that would lose its image.
    std::size_t size = round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 4, 1 << 14));
    for (const std::size_t limit :
         {image_bytes(texels), static_cast<std::size_t>(limits_.buffer_bytes)}) {
        if (bytes <= limit) size = std::min(size, limit);
    }
    static_cast<void>(api());  // after a fork(), the mutex may be locked
    std::unique_lock lock{mutex_};
    const auto found = std::ranges::find_if(idle_, [&](const Idle& idle) {
        return idle.buffer->size == size && idle.buffer->texels == texels &&
               (idle.queue == queue || has_ended(idle.last_use.get()));
    });
    if (found == idle_.end()) {
        lock.unlock();
        return make(size, texels);
    }
    Idle idle = std::move(*found);
    idle_.erase(found);
    idle_bytes_ -= size;
    lock.unlock();
    // A handle that is equal may still be of another queue, made after the first was released.
    if (!has_ended(idle.last_use.get())) follow(idle.last_use.get(), queue);
    return std::move(idle.buffer);
}

void BufferPool::give(std::unique_ptr<DeviceBuffer> buffer, cl_command_queue queue) noexcept {
    constexpr std::size_t most_idle = 256;
    try {
        Owned<cl_event> last_use = mark(queue);
        const std::scoped_lock lock{mutex_};
        idle_.push_back({std::move(buffer), queue, std::move(last_use)});
        idle_bytes_ += idle_.back().buffer->size;
        free_down_to(most_idle, limits_.memory_bytes / 16);
    } catch (const std::exception&) {
        return;  // The driver frees it instead.
    }
}

void BufferPool::hold(std::vector<std::shared_ptr<DeviceBuffer>> buffers, cl_command_queue queue) {
    Owned<cl_event> last_use = mark(queue);
    const std::scoped_lock lock{mutex_};
    held_.emplace_back(std::move(buffers), std::move(last_use));
}

void BufferPool::free_down_to(std::size_t count, std::size_t bytes) {
    std::erase_if(held_, [](const auto& held) { return has_ended(held.second.get()); });
    for (auto idle = idle_.begin();
         idle != idle_.end() && (idle_.size() > count || idle_bytes_ > bytes);) {
        const bool over = has_ended(idle->last_use.get());
        idle_bytes_ -= over ? idle->buffer->size : 0;
        idle = over ? idle_.erase(idle) : idle + 1;
    }
}

bool BufferPool::trim(bool wait) noexcept try {
    if (!usable()) return true;
    const auto try_to_empty = [&] {
        const std::scoped_lock lock{mutex_};
        free_down_to(0, 0);
        return idle_.empty() && held_.empty();
    };
    return wait_until(try_to_empty, std::chrono::seconds{wait ? 10 : 0});
} catch (const std::exception&) {
    return false;
}

}  // namespace sincline::detail::opencl
