// NumPy's arrays of 1 or 2 axes, with the least work. A short call that took the general way would
// spend most of its time outside the library.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "host/python/bindings.hpp"

namespace sincline::python {

/// Making and dropping one, and object(), need the GIL.
class PlainArray {
public:
    /// If it is not such an array, or is empty, byte-swapped or unaligned, then axes() is 0.
    PlainArray(nb::handle array, bool channels_last) noexcept {
        if (!array.type().is(numpy_array) || !borrow(array, PyBUF_RECORDS_RO)) return;
        const std::size_t type = formats.find(buffer_.format[0]);
        if (type != formats.npos) lay_out(static_cast<SampleType>(type), channels_last);
    }

    /// The caller knows what it holds. It may also be bytes, which are one channel.
    PlainArray(nb::handle samples, bool channels_last, SampleType type) noexcept {
        if (borrow(samples, PyBUF_STRIDES)) lay_out(type, channels_last);
    }

    /// A new one, in C order. A flat one has one channel, and no axis for it.
    PlainArray(SampleType type, std::int64_t channels, Frames frames, bool flat, bool channels_last)
        : rows_{.type = type,
                .rows = channels,
                .frames = frames,
                .row_stride = channels_last ? 1 : frames,
                .frame_stride = channels_last ? channels : 1} {
        const nb::object shape = flat            ? nb::object{nb::int_{frames}}
                                 : channels_last ? nb::object{nb::make_tuple(frames, channels)}
                                                 : nb::object{nb::make_tuple(channels, frames)};
        const nb::object made = numpy_empty(shape, dtypes.at(static_cast<std::size_t>(type)));
        if (PyObject_GetBuffer(made.ptr(), &buffer_, PyBUF_WRITABLE) != 0) throw nb::python_error{};
        rows_.data = buffer_.buf;
    }

    /// Frames in the caller's memory, which has no object().
    PlainArray(std::span<const std::byte> frames, SampleType type, std::int64_t channels) noexcept
        : rows_{interleaved(frames.data(), type, channels,
                            static_cast<Frames>(frames.size() / sample_bytes(type)) / channels)} {
        buffer_.buf = const_cast<std::byte*>(frames.data());
    }

    /// New frames, whose object() is a `bytes`.
    PlainArray(SampleType type, std::int64_t channels, Frames frames) {
        const nb::bytes made{nullptr, channels * frames * sample_bytes(type)};
        if (!made.is_valid() || PyObject_GetBuffer(made.ptr(), &buffer_, PyBUF_SIMPLE) != 0)
            throw nb::python_error{};
        rows_ = interleaved(buffer_.buf, type, channels, frames);
    }

    /// Bytes that follow each other, as uint8. For anything else, axes() is 0.
    explicit PlainArray(nb::handle packet) noexcept {
        if (is_bytes(packet) && borrow(packet, PyBUF_C_CONTIGUOUS))
            lay_out(SampleType::uint8, false);
    }

    /// A stream's block. With `takes_bytes`, bytes hold `type`.
    [[nodiscard]] static PlainArray block(nb::handle given, bool channels_last, SampleType type,
                                          bool takes_bytes) noexcept {
        if (takes_bytes && is_bytes(given)) return {given, false, type};
        return {given, channels_last};
    }

    ~PlainArray() { PyBuffer_Release(&buffer_); }
    PlainArray(const PlainArray&) = delete;
    PlainArray& operator=(const PlainArray&) = delete;

    /// Call it once, as the module is imported.
    static void find_numpy() {
        const nb::module_ numpy = nb::module_::import_("numpy");
        numpy_array = nb::object{numpy.attr("ndarray")}.release();
        numpy_empty = nb::object{numpy.attr("empty")}.release();
        for (std::size_t type = 0; type < formats.size(); ++type) {
            if (formats[type] == ' ') continue;
            dtypes.at(type) = numpy.attr("dtype")(nb::str{&formats[type], 1}).release();
        }
    }

    [[nodiscard]] int axes() const noexcept { return rows_.frames > 0 ? buffer_.ndim : 0; }
    /// G.711 is held as uint8.
    [[nodiscard]] bool holds(SampleType type) const noexcept {
        return axes() > 0 && format_of(type) == format_of(rows_.type);
    }
    [[nodiscard]] nb::object object() const { return nb::borrow(buffer_.obj); }
    [[nodiscard]] void* data() const noexcept { return buffer_.buf; }
    [[nodiscard]] void* frame(Frames number) const noexcept {
        const auto size = static_cast<std::ptrdiff_t>(sample_bytes(rows_.type));
        return static_cast<char*>(data()) + number * rows_.frame_stride * size;
    }
    [[nodiscard]] Buffer buffer() const noexcept {
        return {data(), static_cast<std::size_t>(buffer_.len)};
    }
    [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
        return {static_cast<const std::byte*>(data()), buffer().bytes};
    }
    [[nodiscard]] const ArrayView& rows() const noexcept { return rows_; }

    /// Of float32 or float64.
    [[nodiscard]] AudioView view() const noexcept {
        const auto strided = [this](auto* samples) {
            return AudioView::strided(samples, static_cast<int>(rows_.rows), rows_.frames,
                                      rows_.row_stride, rows_.frame_stride);
        };
        return rows_.type == SampleType::float32 ? strided(static_cast<float*>(data()))
                                                 : strided(static_cast<double*>(data()));
    }

private:
    /// The buffer protocol's letter for each SampleType, but for the floats of 16 bits.
    static constexpr std::string_view formats = "fd  bBhHiIBB";

    static char format_of(SampleType type) noexcept {
        return formats[static_cast<std::size_t>(type)];
    }

    static ArrayView interleaved(const void* data, SampleType type, std::int64_t channels,
                                 Frames frames) noexcept {
        return {.data = data,
                .type = type,
                .rows = channels,
                .frames = frames,
                .row_stride = 1,
                .frame_stride = channels};
    }

    static bool is_bytes(nb::handle block) noexcept {
        PyObject* const given = block.ptr();
        if (!PyMemoryView_Check(given))
            return PyBytes_CheckExact(given) || PyByteArray_CheckExact(given);
        // One that has been released no longer owns its format.
        Py_buffer buffer{};
        if (PyObject_GetBuffer(given, &buffer, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
        const bool bytes = buffer.obj != nullptr && std::string_view{buffer.format} == "B";
        PyBuffer_Release(&buffer);
        return bytes;
    }

    bool borrow(nb::handle array, int flags) noexcept {
        if (PyObject_GetBuffer(array.ptr(), &buffer_, flags) == 0) return true;
        PyErr_Clear();
        return false;
    }

    void lay_out(SampleType type, bool channels_last) noexcept {
        if (buffer_.ndim < 1 || buffer_.ndim > 2 || buffer_.len == 0) return;
        const auto size = static_cast<Py_ssize_t>(sample_bytes(type));
        if (buffer_.itemsize != size) {
            const bool whole = buffer_.ndim == 1 && buffer_.strides[0] == 1 &&
                               (buffer_.len | reinterpret_cast<std::intptr_t>(data())) % size == 0;
            if (whole) rows_ = {.data = data(), .type = type, .frames = buffer_.len / size};
            return;
        }
        const bool flat = buffer_.ndim == 1;
        const int time = flat || channels_last ? 0 : 1;
        const Py_ssize_t channels = flat ? 1 : buffer_.shape[1 - time];
        if (!std::in_range<int>(channels)) return;
        rows_ = {.data = data(),
                 .type = type,
                 .rows = channels,
                 .frames = buffer_.shape[time],
                 .row_stride = flat ? 0 : buffer_.strides[1 - time] / size,
                 .frame_stride = buffer_.strides[time] / size};
    }

    static inline nb::handle numpy_array;
    static inline nb::handle numpy_empty;
    static inline std::array<nb::handle, formats.size()> dtypes;

    Py_buffer buffer_{};
    ArrayView rows_;
};

}  // namespace sincline::python
