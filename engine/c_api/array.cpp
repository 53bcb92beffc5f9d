#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

namespace {

sincline_array_view to_c_view(const ArrayView& view) {
    return {.data = view.data,
            .rows = view.rows,
            .frames = view.frames,
            .row_stride = view.row_stride,
            .frame_stride = view.frame_stride,
            .location = {to_c(view.location.backend), view.location.device},
            .type = to_c(view.type),
            .reserved = 0};
}

}  // namespace

sincline_status sincline_array_view_of(const DLManagedTensor* tensor, sincline_array_view* view) {
    return guarded(
        [&] { required(view, "view") = to_c_view(ArrayView::of(required(tensor, "tensor"))); });
}

void sincline_array_destroy(sincline_array* array) {
    delete array;
}

sincline_status sincline_array_get_view(const sincline_array* array, sincline_array_view* view) {
    return guarded(
        [&] { required(view, "view") = to_c_view(required(array, "array").self.view()); });
}

size_t sincline_array_buffer_bytes(const sincline_array* array) {
    return array ? array->self.buffer_bytes() : 0;
}

sincline_status sincline_array_wait(const sincline_array* array) {
    return guarded([&] { required(array, "array").self.wait(); });
}

sincline_status sincline_array_use_on(const sincline_array* array, void* stream) {
    return guarded([&] { required(array, "array").self.use_on(stream); });
}

sincline_status sincline_array_to_host(const sincline_array* array, sincline_array** host) {
    return create(host, [&] { return required(array, "array").self.to_host(); });
}

sincline_status sincline_array_to_dlpack(const sincline_array* array, DLManagedTensor** tensor) {
    return guarded([&] {
        required(tensor, "tensor") = nullptr;
        *tensor = required(array, "array").self.to_dlpack();
    });
}
