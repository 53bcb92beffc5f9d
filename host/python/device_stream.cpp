// DeviceResampler, from a framework's array of 1 or 2 axes into another.
#include <sincline/device_resampler.hpp>

#include <tuple>

#include "host/python/operand.hpp"

namespace sincline::python {
namespace {

BatchOptions into(const Output& out, SampleType type, bool channels_last, std::uintptr_t stream) {
    return {.type = type,
            .interleaved = channels_last,
            .stream = stream_of(stream),
            .buffer = Buffer{out.data(), out.nbytes()}};
}

void push_block(DeviceResampler& self, const Input& block, int place, Law law, bool mono,
                const Output& out, SampleType type, bool channels_last, std::uintptr_t stream) {
    const Operand given{block, channels_last, location_of(place), law};
    BatchOptions options = into(out, type, channels_last, stream);
    options.mono = mono;
    const WithoutGil released;
    std::ignore = self.push(given.view, options);
}

void flush(DeviceResampler& self, const Output& out, SampleType type, bool channels_last,
           std::uintptr_t stream) {
    const WithoutGil released;
    std::ignore = self.flush(into(out, type, channels_last, stream));
}

}  // namespace

void bind_device_stream(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<WithoutGil> released;
    nb::class_<DeviceResampler>(module, "DeviceResampler")
        .def(
            "__init__",
            [](DeviceResampler* self, std::int64_t in_rate, std::int64_t out_rate, Quality quality,
               Phase phase, int channels, int place, std::optional<Frames> steady_latency) {
                new (self) DeviceResampler{{in_rate, out_rate, quality, phase},
                                           channels,
                                           location_of(place),
                                           steady_latency};
            },
            nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}.none(),
            released)
        .def("push", &push_block, "block"_a.noconvert(), "place"_a, "law"_a.none(), "mono"_a,
             "out"_a.noconvert(), "type"_a, "channels_last"_a, "stream"_a)
        .def("flush", &flush, "out"_a.noconvert(), "type"_a, "channels_last"_a, "stream"_a)
        .def("reset", &DeviceResampler::reset)
        .def("output_frames_for", &DeviceResampler::output_frames_for)
        .def("held_frames", &DeviceResampler::held_frames)
        .def("bad_samples", &DeviceResampler::bad_samples, released);
}

}  // namespace sincline::python
