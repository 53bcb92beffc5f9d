#include <sincline/opencl.hpp>

#include "engine/c_api/convert.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_opencl {
    OpenClDevice self;
};

struct sincline_opencl_shared {
    std::shared_ptr<void> self;
};

static_assert(static_cast<int>(OpenClPath::images) == SINCLINE_OPENCL_IMAGES &&
              static_cast<int>(OpenClPath::buffers) == SINCLINE_OPENCL_BUFFERS);

sincline_status sincline_opencl_create(const sincline_opencl_config* config,
                                       sincline_opencl** device) {
    return create(device, [&] {
        const sincline_opencl_config given = read_struct(config, "config");
        detail::require_range("path", given.path, 0, SINCLINE_OPENCL_BUFFERS);
        const OpenClOptions options{static_cast<OpenClPath>(given.path), given.half_weights != 0};
        return given.queue != nullptr ? OpenClDevice::on_queue(given.queue, options)
                                      : OpenClDevice{given.index, options};
    });
}

void sincline_opencl_destroy(sincline_opencl* device) {
    delete device;
}

sincline_status sincline_opencl_get_location(const sincline_opencl* device,
                                             sincline_location* location) {
    return guarded([&] {
        required(location, "location") = {SINCLINE_BACKEND_OPENCL,
                                          required(device, "device").self.location().device};
    });
}

void* sincline_opencl_queue(const sincline_opencl* device) {
    return device ? device->self.queue() : nullptr;
}

sincline_status sincline_opencl_shared_create(const sincline_opencl* device, void* buffer,
                                              sincline_opencl_shared** shared) {
    return create(shared, [&] { return required(device, "device").self.share(buffer); });
}

void sincline_opencl_shared_destroy(sincline_opencl_shared* shared) {
    delete shared;
}

void* sincline_opencl_shared_address(const sincline_opencl_shared* shared) {
    return shared ? shared->self.get() : nullptr;
}

sincline_status sincline_opencl_memory(const void* address, void** buffer, size_t* offset) {
    return guarded([&] {
        const OpenClMemory memory = opencl_memory(address);
        required(buffer, "buffer") = memory.buffer;
        required(offset, "offset") = memory.offset;
    });
}
