// Turns arrays of any rank into a batch's clips, so that each result comes out in C order.
#include <sincline/batch.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>

#include "host/python/bindings.hpp"

namespace sincline::python {
namespace {

/// An array, its axis of time, its conversion, and the start and stop of the output.
using Request = std::tuple<Input, std::size_t, nb::object, Frames, std::optional<Frames>>;

/// A pair is two rates, a float a scale, and an integer a length.
Conversion conversion_of(nb::handle value) {
    if (nb::isinstance<nb::float_>(value)) return Scale{nb::cast<double>(value)};
    if (nb::isinstance<nb::int_>(value)) return Length{nb::cast<Frames>(value)};
    const auto [in, out] = nb::cast<std::pair<double, double>>(value);
    return Rates{in, out};
}

Range range_of(Frames start, std::optional<Frames> stop, Frames whole) {
    const Frames end = stop.value_or(whole);
    if (start >= 0 && start <= end && end <= whole) return {start, end - start};
    throw ConfigError{"start is " + std::to_string(start) + " and stop is " + std::to_string(end) +
                      ", but they must lie in order within the output's " + std::to_string(whole) +
                      " frames"};
}

std::int64_t product(std::span<const std::int64_t> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
}

/// One call: first its shapes, so that a framework can allocate the results, and then its work.
class Job {
public:
    Job(const BatchResampler& resampler, const std::vector<Request>& requests, int source,
        int target, std::optional<SampleType> type, bool mono, bool name_clips)
        : resampler_{&resampler},
          source_{location_of(source)},
          options_{.type = type, .location = location_of(target), .mono = mono} {
        options_.interleaved = std::ranges::any_of(requests, [](const Request& request) {
            return std::get<1>(request) + 1 < std::get<0>(request).ndim();
        });
        for (const Request& request : requests) {
            try {
                add(request);
            } catch (const ConfigError& error) {
                if (!name_clips) throw;
                throw ConfigError{"clip " + std::to_string(entries_.size()) + ": " + error.what()};
            }
        }
    }

    [[nodiscard]] nb::list shapes() const {
        nb::list shapes;
        for (const Entry& entry : entries_) shapes.append(nb::tuple{nb::cast(entry.shape)});
        return shapes;
    }

    [[nodiscard]] std::size_t bytes() const { return resampler_->output_bytes(clips_, options_); }

    /// Says at which byte each result begins. On a GPU it does not wait.
    std::vector<std::ptrdiff_t> run_into(const Output& out, std::uintptr_t stream) {
        const nb::gil_scoped_release released;
        const Buffer buffer{out.data(), out.nbytes()};
        options_.buffer = buffer;
        options_.stream = stream_of(stream);
        const std::vector<Array> results = resampler_->run(clips_, options_);
        std::vector<std::ptrdiff_t> offsets(entries_.size());
        std::ranges::transform(entries_, offsets.begin(), [&](const Entry& entry) {
            const void* data = entry.clips > 0 ? results[entry.first].view().data : buffer.data;
            return static_cast<const char*>(data) - static_cast<const char*>(buffer.data);
        });
        return offsets;
    }

    /// Into the library's memory, and waits. An empty result is None.
    [[nodiscard]] std::vector<std::optional<Exported>> run() const {
        const nb::gil_scoped_release released;
        std::vector<Clip> clips;
        std::vector<std::size_t> firsts;
        for (const Entry& entry : entries_) {
            firsts.push_back(clips.size());
            if (entry.clips == 0) continue;
            clips.insert(clips.end(), &clips_[entry.first], &clips_[entry.first] + entry.clips);
            if (&entry != &entries_.back()) clips.push_back(filler_after(entry));
        }
        const std::vector<Array> results = resampler_->run(clips, options_);
        if (!results.empty()) results.back().wait();
        std::vector<std::optional<Exported>> exported(entries_.size());
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (entries_[i].clips > 0) exported[i] = {results[firsts[i]], entries_[i].shape};
        }
        return exported;
    }

private:
    struct Entry {
        Input array;
        Shape shape;  // of its result
        std::size_t first = 0;
        std::size_t clips = 0;
    };

    /// Results follow each other with no gap, but JAX wants each aligned to 64 bytes. This clip
    /// repeats one sample up to there.
    [[nodiscard]] Clip filler_after(const Entry& entry) const {
        const ArrayView& input = clips_[entry.first].input;
        return {{input.data, input.type, 1, -product(entry.shape) & 63, 0, 0, source_}, Scale{1}};
    }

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
        const auto& [array, time, wanted, start, stop] = request;
        const std::span sizes{array.shape_ptr(), array.ndim()};
        Clip clip{.input = {.type = type_of(array),
                            .frames = sizes[time],
                            .frame_stride = stride_of(array, time),
                            .location = source_},
                  .conversion = conversion_of(wanted)};
        const Range range = range_of(start, stop, output_frames(clip.conversion, sizes[time]));
        clip.range = range;

        Entry entry{array, {sizes.begin(), sizes.end()}, clips_.size()};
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

    /// Where item `index` of the leading axes begins, counting in C order.
    static const void* address(const Input& array, std::size_t leading, std::size_t index) {
        std::ptrdiff_t offset = 0;
        for (std::size_t axis = leading; axis-- > 0; index /= array.shape(axis)) {
            offset +=
                static_cast<std::ptrdiff_t>(index % array.shape(axis)) * stride_of(array, axis);
        }
        return static_cast<const char*>(array.data()) +
               offset * static_cast<std::ptrdiff_t>(array.itemsize());
    }

    const BatchResampler* resampler_;
    Location source_;
    BatchOptions options_;
    std::vector<Entry> entries_;
    std::vector<Clip> clips_;
};

}  // namespace

void bind_batch(nb::module_& module) {
    using namespace nb::literals;
    nb::class_<BatchResampler>(module, "BatchResampler")
        .def(
            "__init__",
            [](BatchResampler* self, Quality quality, Phase phase, int place, int threads) {
                const Location worker = location_of(place);
                new (self) BatchResampler{{quality, phase, worker.backend, worker.device, threads}};
            },
            nb::call_guard<nb::gil_scoped_release>());
    nb::class_<Job>(module, "Job")
        .def(nb::init<const BatchResampler&, const std::vector<Request>&, int, int,
                      std::optional<SampleType>, bool, bool>(),
             "resampler"_a, "requests"_a.noconvert(), "source"_a, "target"_a, "type"_a.none(),
             "mono"_a, "name_clips"_a, nb::keep_alive<1, 2>())
        .def("shapes", &Job::shapes)
        .def("bytes", &Job::bytes)
        .def("run_into", &Job::run_into, "out"_a.noconvert(), "stream"_a)
        .def("run", &Job::run);
}

}  // namespace sincline::python
