#include "gpu/opencl/driver/transfers.hpp"

#include <cstring>

#include "engine/core/float_scope.hpp"

namespace sincline::detail::opencl {
namespace {

constexpr std::size_t staging_bytes = 1 << 20, most_copies = 1024;

std::byte* on_host(const Rectangle& part) {
    return part.buffer->host + part.first;
}

void copy_rows(const Rectangle& shape, std::byte* to, std::size_t to_pitch, const std::byte* from,
               std::size_t from_pitch) {
    for (std::size_t row = 0; to != from && row < shape.rows; ++row)
        std::memcpy(to + row * to_pitch, from + row * from_pitch, shape.width);
}

}  // namespace

Transfers::Transfers(Context& context, cl_command_queue queue) : queue_{queue} {
    const char* doing = "pinning host memory";
    downloads_.reserve(most_copies);
    pinned_ = create(doing, api().clCreateBuffer, context.handle(), CL_MEM_ALLOC_HOST_PTR,
                     staging_bytes, nullptr);
    cl_int code = CL_SUCCESS;
    staging_ = static_cast<std::byte*>(
        api().clEnqueueMapBuffer(queue, pinned_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                 staging_bytes, 0, nullptr, nullptr, &code));
    check(code, doing);
}

// NOLINTNEXTLINE(bugprone-exception-escape): api() throws only where it is not usable
Transfers::~Transfers() {
    const FloatScope float_scope;
    if (usable())
        api().clEnqueueUnmapMemObject(queue_, pinned_.get(), staging_, 0, nullptr, nullptr);
}

Transfers::StagedCopy Transfers::stage(const Rectangle& part) {
    const std::size_t bytes = round_up(part.rows * part.width, 64);
    if (bytes > staging_bytes) return {part, on_host(part), part.pitch};
    if (used_ + bytes > staging_bytes || downloads_.size() == most_copies) finish();
    return {part, staging_ + std::exchange(used_, used_ + bytes), part.width};
}

template <class Call>
void Transfers::enqueue(const StagedCopy& copy, Call call, cl_event* event) {
    const auto& [buffer, first, width, rows, pitch] = copy.part;
    const std::size_t origin[] = {first, 0, 0}, none[] = {0, 0, 0}, region[] = {width, rows, 1};
    check(call(queue_, buffer->handle.get(), CL_FALSE, origin, none, region, pitch, 0, copy.pitch,
               0, copy.data, 0, nullptr, event),
          "copying");
}

void Transfers::upload(const Rectangle& part) {
    const StagedCopy copy = stage(part);
    copy_rows(part, copy.data, copy.pitch, on_host(part), part.pitch);
    enqueue(copy, api().clEnqueueWriteBufferRect, nullptr);
}

void Transfers::download(const Rectangle& part) {
    const StagedCopy copy = stage(part);
    cl_event event = nullptr;
    enqueue(copy, api().clEnqueueReadBufferRect, &event);
    last_.reset(event);
    if (copy.data != on_host(part)) downloads_.push_back(copy);
}

void Transfers::finish() {
    const Owned<cl_event> last = std::move(last_);
    // Whatever happens, no copy may outlive this step: its engine may be gone by the next.
    const auto forget = [](Transfers* self) {
        self->downloads_.clear();
        self->used_ = 0;
    };
    const std::unique_ptr<Transfers, decltype(forget)> guard{this, forget};
    check(api().clFinish(queue_), "running queued work");
    if (last) static_cast<void>(has_passed(last.get()));
    for (const auto& [part, data, pitch] : downloads_)
        copy_rows(part, on_host(part), part.pitch, data, pitch);
}

}  // namespace sincline::detail::opencl
