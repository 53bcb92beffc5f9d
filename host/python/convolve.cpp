// Turns arrays of any rank, and their responses, into a batch of convolutions.
#include <sincline/batch_convolver.hpp>

#include <nanobind/stl/tuple.h>

#include <deque>
#include <tuple>

#include "host/python/blocks.hpp"
#include "host/python/operand.hpp"
#include "host/python/plain_call.hpp"

namespace sincline::python {
namespace {

/// The input; its taps, or else a Response; whether channels follow time; the number of outputs or
/// 0; the start and stop of the output; and the input's law.
using ConvolveRequest = std::tuple<Input, std::optional<Input>, std::optional<Response>, bool, int,
                                   Frames, std::optional<Frames>, Law>;

Shape broadcast(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
    if (a.size() < b.size()) std::swap(a, b);
    Shape shape{a.begin(), a.end()};
    auto size = shape.end() - std::ssize(b);
    for (const std::int64_t other : b) {
        if (*size != other && *size != 1 && other != 1) {
            throw ConfigError{"the leading axes of the input and the response do not broadcast: " +
                              std::to_string(*size) + " meets " + std::to_string(other)};
        }
        if (other != 1) *size = other;
        ++size;
    }
    return shape;
}

/// Without the pre-ring.
Frames frames_from_zero(const Response& response) {
    return response.frames() - response.latency_frames();
}

class ConvolveJob : public BatchJob<BatchConvolver, ConvolverClip> {
public:
    ConvolveJob(const BatchConvolver& convolver, const std::vector<ConvolveRequest>& requests,
                int source, int target, SampleType type, bool name_clips)
        : BatchJob{convolver, source, {.type = type, .location = location_of(target)}} {
        options_.interleaved = std::ranges::any_of(
            requests, [](const ConvolveRequest& each) { return std::get<3>(each); });
        add_each(requests, name_clips, [this](const ConvolveRequest& request) { add(request); });
    }

private:
    [[nodiscard]] ConvolverClip filler(const ArrayView& input) const override {
        static constexpr float tap = 1;
        return {input, Taps{{.data = &tap, .frames = 1}}};
    }

    void add(const ConvolveRequest& request) {
        const auto& [array, array_taps, response, channels_last, outputs, start, stop, law] =
            request;
        const Operand input{array, channels_last, source_, law};
        std::optional<Operand> taps;
        ConvolverClip clip{input.view};
        Frames length = 0;
        if (array_taps) {
            const bool on_gpu = array_taps->device_type() != nb::device::cpu::value &&
                                array_taps->device_type() != nb::device::cuda_host::value;
            taps.emplace(*array_taps, channels_last, on_gpu ? source_ : Location{});
            clip.response = Taps{taps->view, outputs};
            length = taps->view.frames;
        } else if (response) {
            clip.response = *response;
            length = frames_from_zero(*response);
        }
        // An empty batch of rows is no error.
        const bool no_rows = input.view.rows == 0 && outputs == 0 && taps && taps->view.rows <= 1;
        if (no_rows) {
            clip.input.rows = std::get<Taps>(clip.response).array.rows = 1;
        }
        const std::int64_t rows = rows_of<BatchConvolver>(clip);
        const Frames whole = input.view.frames == 0 ? 0 : input.view.frames + length - 1;
        const Range range = range_of(start, stop, whole);
        clip.range = range;

        const Shape leading = broadcast(input.leading, taps ? taps->leading : input.leading);
        Entry entry{{array, array_taps.value_or(array)}, leading, clips_.size()};
        entry.shape.push_back(range.frames);
        if (array.ndim() > 1 || rows > 1 || (taps && taps->array.ndim() > 1)) {
            entry.shape.insert(entry.shape.end() - (channels_last ? 0 : 1), no_rows ? 0 : rows);
        }
        entry.clips = product(entry.shape) == 0 ? 0 : product(leading);
        for (std::int64_t index = 0; std::cmp_less(index, entry.clips); ++index) {
            clip.input = input.at(leading, index);
            if (taps) clip.response = Taps{taps->at(leading, index), outputs};
            clips_.push_back(clip);
        }
        entries_.push_back(std::move(entry));
    }
};

/// With one response for all channels.
nb::object convolve_plain(const BatchConvolver& convolver, nb::handle audio,
                          std::optional<int> axis, nb::handle response) {
    const PlainArray taps{response, false};
    if (taps.axes() != 1) return nb::none();
    const PlainCall call{audio, axis};
    return call.attempt([&](const ArrayView& input) {
        const ConvolverClip clip{input, Taps{taps.rows()}};
        return call.result(call.float_type(), input.rows, input.frames + taps.rows().frames - 1,
                           [&](const auto& options) { return convolver.run({&clip, 1}, options); });
    });
}

/// For lists of clips and of responses that each have one axis. The results share one array.
nb::object convolve_each_plain(const BatchConvolver& convolver, const nb::list& inputs,
                               const nb::list& responses) try {
    std::deque<PlainArray> held;
    std::vector<ConvolverClip> clips;
    std::vector<Frames> ends{0};
    SampleType type = SampleType::float32;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        const PlainArray& input = held.emplace_back(inputs[index], false);
        const PlainArray& taps = held.emplace_back(responses[index], false);
        if (input.axes() != 1 || taps.axes() != 1) return nb::none();
        if (input.holds(SampleType::float64)) type = SampleType::float64;
        clips.push_back({input.rows(), Taps{taps.rows()}});
        ends.push_back(ends.back() + input.rows().frames + taps.rows().frames - 1);
    }
    const PlainArray made{type, 1, ends.back(), true, false};
    run_into(made, false, [&](const auto& options) { return convolver.run(clips, options); });
    const nb::object all = made.object();
    nb::list results;
    for (std::size_t index = 0; index < clips.size(); ++index)
        results.append(all[nb::slice{ends[index], ends[index + 1]}]);
    return results;
} catch (const ConfigError&) {
    return nb::none();
}

}  // namespace

void bind_convolve(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<Interruptible> released;
    nb::class_<Response>(module, "Response")
        .def(
            "__init__",
            [](Response* self, const ConstBlock& taps, std::int64_t rate, int inputs, int outputs) {
                new (self) Response{Response::of_channels(view_of(taps), rate, inputs, outputs)};
            },
            released)
        .def("at_rate", &Response::at_rate, released)
        .def("frames_from_zero", &frames_from_zero)
        .def("normalized", &Response::normalized, released)
        .def("gain_db", &Response::gain_db, released);
    nb::class_<BatchConvolver>(module, "BatchConvolver")
        .def(
            "__init__",
            [](BatchConvolver* self, int place, int threads, bool check_device_taps) {
                const Location worker = location_of(place);
                new (self)
                    BatchConvolver{{worker.backend, worker.device, threads, check_device_taps}};
            },
            released);
    module.def("convolve_plain", &convolve_plain, "batch"_a, "x"_a, "axis"_a.none(),
               "taps"_a.none());
    module.def("convolve_each_plain", &convolve_each_plain);
    bind_job<ConvolveJob>(module, "ConvolveJob")
        .def(nb::init<const BatchConvolver&, const std::vector<ConvolveRequest>&, int, int,
                      SampleType, bool>(),
             "convolver"_a, "requests"_a.noconvert(), "source"_a, "target"_a, "type"_a,
             "name_clips"_a, nb::keep_alive<1, 2>());
}

}  // namespace sincline::python
