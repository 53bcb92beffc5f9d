#include "gpu/opencl/driver/transfers.hpp"

#include <cstring>

#include "engine/core/float_scope.hpp"

namespace sincline::detail::opencl {
namespace {

constexpr std::size_t room_bytes = 1 << 20, most_parcels = 1024;

std::byte* on_host(const Rectangle& part) {
    return part.block->host + part.first;
}

void copy_rows(const Rectangle& shape, std::byte* to, std::size_t to_pitch, const std::byte* from,
               std::size_t from_pitch) {
    for (std::size_t row = 0; to != from && row < shape.rows; ++row)
        std::memcpy(to + row * to_pitch, from + row * from_pitch, shape.width);
}

}  // namespace

Transfers::Transfers(Context& context, cl_command_queue queue) : queue_{queue} {
    const char* doing = "pinning host memory";
    coming_back_.reserve(most_parcels);
    pinned_ = create(doing, api().clCreateBuffer, context.handle(), CL_MEM_ALLOC_HOST_PTR,
                     room_bytes, nullptr);
    cl_int code = CL_SUCCESS;
    room_ = static_cast<std::byte*>(
        api().clEnqueueMapBuffer(queue, pinned_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                 room_bytes, 0, nullptr, nullptr, &code));
    check(code, doing);
}

// NOLINTNEXTLINE(bugprone-exception-escape): api() throws only where it is not usable
Transfers::~Transfers() {
    const FloatScope float_scope;
    if (usable()) api().clEnqueueUnmapMemObject(queue_, pinned_.get(), room_, 0, nullptr, nullptr);
}

Transfers::Parcel Transfers::make_room(const Rectangle& part) {
    const std::size_t bytes = round_up(part.rows * part.width, 64);
    if (bytes > room_bytes) return {part, on_host(part), part.pitch};
    if (used_ + bytes > room_bytes || coming_back_.size() == most_parcels) finish();
    return {part, room_ + std::exchange(used_, used_ + bytes), part.width};
}

template <class Call>
void Transfers::enqueue(const Parcel& parcel, Call call, cl_event* event) {
    const auto& [block, first, width, rows, pitch] = parcel.part;
    const std::size_t origin[] = {first, 0, 0}, none[] = {0, 0, 0}, region[] = {width, rows, 1};
    check(call(queue_, block->buffer.get(), CL_FALSE, origin, none, region, pitch, 0, parcel.pitch,
               0, parcel.data, 0, nullptr, event),
          "copying");
}

void Transfers::upload(const Rectangle& part) {
    const Parcel parcel = make_room(part);
    copy_rows(part, parcel.data, parcel.pitch, on_host(part), part.pitch);
    enqueue(parcel, api().clEnqueueWriteBufferRect, nullptr);
}

void Transfers::download(const Rectangle& part) {
    const Parcel parcel = make_room(part);
    cl_event event = nullptr;
    enqueue(parcel, api().clEnqueueReadBufferRect, &event);
    last_.reset(event);
    if (parcel.data != on_host(part)) coming_back_.push_back(parcel);
}

void Transfers::finish() {
    const Owned<cl_event> last = std::move(last_);
    // Whatever happens, no parcel may outlive this step: its engine may be gone by the next.
    const auto forget = [](Transfers* self) {
        self->coming_back_.clear();
        self->used_ = 0;
    };
    const std::unique_ptr<Transfers, decltype(forget)> guard{this, forget};
    check(api().clFinish(queue_), "running queued work");
    if (last) static_cast<void>(has_passed(last.get()));
    for (const auto& [part, data, pitch] : coming_back_)
        copy_rows(part, on_host(part), part.pitch, data, pitch);
}

}  // namespace sincline::detail::opencl
