// Turns arrays of any rank into a batch's clips, so that each result comes out in C order.
#include <sincline/batch.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "host/python/batch_job.hpp"
#include "host/python/plain_call.hpp"

namespace sincline::python {
namespace {

/// An array, its axis of time, its conversion, the start and stop of the output, and its law.
using Request = std::tuple<Input, std::size_t, nb::object, Frames, std::optional<Frames>, Law>;

/// A pair is two rates, a float a scale, and an integer a length.
Conversion conversion_of(nb::handle value) {
    if (nb::isinstance<nb::float_>(value)) return Scale{nb::cast<double>(value)};
    if (nb::isinstance<nb::int_>(value)) return Length{nb::cast<Frames>(value)};
    const auto [in, out] = nb::cast<std::pair<double, double>>(value);
    return Rates{in, out};
}

class Job : public BatchJob<BatchResampler, Clip> {
public:
    Job(const BatchResampler& resampler, const std::vector<Request>& requests, int source,
        int target, std::optional<SampleType> type, bool mono, bool name_clips)
        : BatchJob{
              resampler, source, {.type = type, .location = location_of(target), .mono = mono}} {
        options_.interleaved = std::ranges::any_of(requests, [](const Request& request) {
            return std::get<1>(request) + 1 < std::get<0>(request).ndim();
        });
        add_each(requests, name_clips, [this](const Request& request) { add(request); });
    }

private:
    [[nodiscard]] Clip filler(const ArrayView& input) const override { return {input, Scale{1}}; }

    /// Puts as many axes in the view's rows as it can. Returns how many leading axes are left.
    std::size_t gather_rows(const Input& array, std::size_t time, ArrayView& view) const {
        const auto join = [&](std::size_t axis) {
            if (view.rows == 1) view.row_stride = stride_of(array, axis);
            const bool joins =
                array.shape(axis) == 1 || stride_of(array, axis) == view.rows * view.row_stride;
            if (joins) view.rows *= array.shape_ptr()[axis];
            return joins;
        };
        for (std::size_t axis = array.ndim() - 1; axis > time; --axis) {
            if (!join(axis)) throw ConfigError{"the axes after time must be contiguous"};
        }
        if (time + 1 < array.ndim() || time == 0) return time;
        if (options_.mono) return join(time - 1) ? time - 1 : time;
        std::size_t left = time;
        while (!options_.interleaved && left > 0 && join(left - 1)) --left;
        return left;
    }

    void add(const Request& request) {
        const auto& [array, time, wanted, start, stop, law] = request;
        const std::span sizes{array.shape_ptr(), array.ndim()};
        Clip clip{.input = {.type = law.value_or(type_of(array)),
                            .frames = sizes[time],
                            .frame_stride = stride_of(array, time),
                            .location = source_},
                  .conversion = conversion_of(wanted)};
        const Range range = range_of(start, stop, output_frames(clip.conversion, sizes[time]));
        clip.range = range;

        Entry entry{{array}, {sizes.begin(), sizes.end()}, clips_.size()};
        entry.shape[time] = range.frames;
        if (options_.mono && time + 1 < sizes.size()) {
            entry.shape.resize(time + 1);
        } else if (options_.mono && time > 0) {
            entry.shape.erase(entry.shape.end() - 2);
        }
        if (std::ranges::count(entry.shape, 0) == 0) {
            if (array.size() == 0) throw ConfigError{"mono needs at least one channel"};
            const std::size_t leading = gather_rows(array, time, clip.input);
            entry.clips = product(sizes.first(leading));
            for (std::size_t index = 0; index < entry.clips; ++index) {
                clip.input.data = address(array, leading, index);
                clips_.push_back(clip);
            }
        }
        entries_.push_back(std::move(entry));
    }
};

nb::object resample_plain(const BatchResampler& resampler, nb::handle audio,
                          std::optional<int> axis, double in_rate, double out_rate) {
    const PlainCall call{audio, axis};
    return call.attempt([&](const ArrayView& input) {
        const Clip clip{input, Rates{in_rate, out_rate}};
        return call.result(input.type, input.rows, output_frames(clip.conversion, input.frames),
                           [&](const auto& options) { return resampler.run({&clip, 1}, options); });
    });
}

}  // namespace

void bind_batch(nb::module_& module) {
    using namespace nb::literals;
    nb::class_<BatchResampler>(module, "BatchResampler")
        .def(
            "__init__",
            [](BatchResampler* self, int place, Quality quality, Phase phase, int threads) {
                const Location worker = location_of(place);
                new (self) BatchResampler{{quality, phase, worker.backend, worker.device, threads}};
            },
            nb::call_guard<WithoutGil>());
    module.def("resample_plain", &resample_plain, "batch"_a, "x"_a, "axis"_a.none(), "in_rate"_a,
               "out_rate"_a);
    module.def("output_frames", [](nb::handle conversion, Frames frames) {
        return output_frames(conversion_of(conversion), frames);
    });
    module.def("frames_in_range", [](Frames start, Frames stop, Frames whole) {
        return range_of(start, stop, whole).frames;
    });
    bind_job<Job>(module, "Job")
        .def(nb::init<const BatchResampler&, const std::vector<Request>&, int, int,
                      std::optional<SampleType>, bool, bool>(),
             "resampler"_a, "requests"_a.noconvert(), "source"_a, "target"_a, "type"_a.none(),
             "mono"_a, "name_clips"_a, nb::keep_alive<1, 2>());
}

}  // namespace sincline::python
