// NumPy's float32 arrays of 1 or 2 axes, with the least work. A short call that took the general
// way would spend most of its time outside the library.
#pragma once

#include <cstring>

#include "host/python/bindings.hpp"

namespace sincline::python {

/// All its calls but view() need the GIL.
class PlainArray {
public:
    /// If it is not such an array, or is empty or unaligned, then axes() is 0.
    PlainArray(nb::handle array, bool channels_last) noexcept {
        if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
            PyErr_Clear();
            return;
        }
        if (std::strcmp(buffer_.format, "f") != 0 || buffer_.ndim < 1 || buffer_.ndim > 2) return;
        const bool flat = buffer_.ndim == 1;
        const int time = flat || channels_last ? 0 : 1;
        const Py_ssize_t channels = flat ? 1 : buffer_.shape[1 - time];
        if (buffer_.len == 0 || !std::in_range<int>(channels)) return;
        view_ = AudioView::strided(static_cast<float*>(buffer_.buf), static_cast<int>(channels),
                                   buffer_.shape[time],
                                   flat ? 0 : buffer_.strides[1 - time] / buffer_.itemsize,
                                   buffer_.strides[time] / buffer_.itemsize);
    }

    /// A new one, in C order. A flat one has one channel, and no axis for it.
    PlainArray(int channels, Frames frames, bool flat, bool channels_last)
        : PlainArray{empty(flat            ? nb::make_tuple(frames)
                           : channels_last ? nb::make_tuple(frames, channels)
                                           : nb::make_tuple(channels, frames)),
                     channels_last} {}

    ~PlainArray() { PyBuffer_Release(&buffer_); }
    PlainArray(const PlainArray&) = delete;
    PlainArray& operator=(const PlainArray&) = delete;

    /// Call it once, as the module is imported.
    static void find_numpy() {
        const nb::module_ numpy = nb::module_::import_("numpy");
        numpy_empty = nb::object{numpy.attr("empty")}.release();
        float32 = numpy.attr("dtype")("float32").release();
    }

    [[nodiscard]] int axes() const noexcept { return view_.frames() > 0 ? buffer_.ndim : 0; }
    [[nodiscard]] nb::object object() const { return nb::borrow(buffer_.obj); }
    [[nodiscard]] AudioView view() const noexcept { return view_; }

    [[nodiscard]] ArrayView rows() const noexcept {
        const std::ptrdiff_t row_stride =
            view_.channels() > 1 ? view_.channel<float>(1) - view_.channel<float>(0) : 0;
        return {buffer_.buf,    SampleType::float32, view_.channels(),
                view_.frames(), row_stride,          view_.frame_stride()};
    }

private:
    static nb::object empty(const nb::tuple& shape) { return numpy_empty(shape, float32); }

    static inline nb::handle numpy_empty;
    static inline nb::handle float32;

    Py_buffer buffer_{};
    AudioView view_;
};

}  // namespace sincline::python
