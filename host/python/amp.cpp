// Amp models, and arrays of any rank as a batch of clips to play through them.
#include <sincline/batch_amp.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <tuple>

#include "host/python/operand.hpp"
#include "host/python/plain_call.hpp"

namespace sincline::python {
namespace {

/// The input; its model and rate; whether channels follow time; the start and stop of the output;
/// and the input's law.
using AmpRequest =
    std::tuple<Input, AmpModel, std::int64_t, bool, Frames, std::optional<Frames>, Law>;

class AmpJob : public BatchJob<BatchAmp, AmpClip> {
public:
    AmpJob(const BatchAmp& amps, const std::vector<AmpRequest>& requests, int source, int target,
           SampleType type, bool name_clips)
        : BatchJob{amps, source, {.type = type, .location = location_of(target)}} {
        options_.interleaved =
            std::ranges::any_of(requests, [](const AmpRequest& each) { return std::get<3>(each); });
        add_each(requests, name_clips, [this](const AmpRequest& request) { add(request); });
    }

private:
    [[nodiscard]] AmpClip filler(const ArrayView& input) const override {
        if (!wire_) {
            wire_ = AmpModel::parse(
                R"({"version": "0.5.0", "architecture": "Linear", "weights": [1],
                    "config": {"receptive_field": 1, "bias": false}})");
        }
        return {input, *wire_, wire_->rate()};
    }

    void add(const AmpRequest& request) {
        const auto& [array, model, rate, channels_last, start, stop, law] = request;
        const Operand input{array, channels_last, source_, law};
        const Range range = range_of(start, stop, input.view.frames);
        AmpClip clip{input.view, model, rate, range};
        const std::int64_t rows = rows_of<BatchAmp>(clip);

        Entry entry{{array, array}, {input.leading.begin(), input.leading.end()}, clips_.size()};
        entry.shape.push_back(range.frames);
        if (array.ndim() > 1 || rows > 1) {
            entry.shape.insert(entry.shape.end() - (channels_last ? 0 : 1), rows);
        }
        entry.clips = product(entry.shape) == 0 ? 0 : product(input.leading);
        for (std::size_t index = 0; index < entry.clips; ++index) {
            clip.input.data = address(array, input.leading.size(), index);
            clips_.push_back(clip);
        }
        entries_.push_back(std::move(entry));
    }

    mutable std::optional<AmpModel> wire_;
};

nb::object amplify_plain(const BatchAmp& amps, nb::handle audio, std::optional<int> axis,
                         const AmpModel& model, std::int64_t rate) {
    if (model.inputs() != 1 || model.outputs() != 1) return nb::none();
    const PlainCall call{audio, axis};
    return call.attempt([&](const ArrayView& input) {
        const AmpClip clip{input, model, rate};
        return call.result(call.float_type(), input.rows, input.frames,
                           [&](const auto& options) { return amps.run({&clip, 1}, options); });
    });
}

void bind_model(nb::module_& module) {
    const nb::call_guard<WithoutGil> released;
    nb::class_<AmpInfo>(module, "AmpInfo")
        .def_ro("architecture", &AmpInfo::architecture)
        .def_ro("loudness_db", &AmpInfo::loudness_db)
        .def_ro("input_level_dbu", &AmpInfo::input_level_dbu)
        .def_ro("output_level_dbu", &AmpInfo::output_level_dbu)
        .def_ro("compression", &AmpInfo::compression)
        .def_ro("text", &AmpInfo::text)
        .def_ro("size_steps", &AmpInfo::size_steps)
        .def_ro("warnings", &AmpInfo::warnings);
    nb::class_<AmpModel>(module, "AmpModel")
        .def("__init__",
             [](AmpModel* self, const nb::bytes& contents) {
                 const std::string_view text{contents.c_str(), contents.size()};
                 const WithoutGil parsing;
                 new (self) AmpModel{AmpModel::parse(text)};
             })
        .def("at_size", &AmpModel::at_size, released)
        .def("with_gains", &AmpModel::with_gains)
        .def(
            "normalized",
            [](const AmpModel& self, bool measure) {
                return self.normalized(measure ? AmpLoudness::measured : AmpLoudness::stated);
            },
            released)
        .def("calibrated", &AmpModel::calibrated)
        .def("rate", &AmpModel::rate)
        .def("inputs", &AmpModel::inputs)
        .def("outputs", &AmpModel::outputs)
        .def("size", &AmpModel::size)
        .def("input_gain_db", &AmpModel::input_gain_db)
        .def("output_gain_db", &AmpModel::output_gain_db)
        .def("receptive_frames", &AmpModel::receptive_frames)
        .def("info", &AmpModel::info)
        .def("text",
             [](const AmpModel& self) { return nb::bytes{self.text().data(), self.text().size()}; })
        .def("cpu_only", [](const AmpModel& self) {
            const char* why = self.unsupported_on(Backend::cuda);
            return why ? std::optional<std::string>{why} : std::nullopt;
        });
}

}  // namespace

void bind_amp(nb::module_& module) {
    using namespace nb::literals;
    bind_model(module);
    nb::class_<BatchAmp>(module, "BatchAmp")
        .def(
            "__init__",
            [](BatchAmp* self, std::optional<int> gpu, Quality quality, Phase phase, int threads) {
                const Location named = named_or_automatic(gpu);
                new (self) BatchAmp{{quality, phase, named.backend, named.device, threads}};
            },
            "gpu"_a.none(), "quality"_a, "phase"_a, "threads"_a, nb::call_guard<WithoutGil>{});
    module.def("amplify_plain", &amplify_plain, "batch"_a, "x"_a, "axis"_a.none(), "model"_a,
               "rate"_a);
    bind_job<AmpJob>(module, "AmpJob")
        .def(
            nb::init<const BatchAmp&, const std::vector<AmpRequest>&, int, int, SampleType, bool>(),
            "amps"_a, "requests"_a.noconvert(), "source"_a, "target"_a, "type"_a, "name_clips"_a,
            nb::keep_alive<1, 2>());
}

}  // namespace sincline::python
