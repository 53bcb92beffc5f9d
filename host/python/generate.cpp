// Generator and its models.
#include <sincline/generator.hpp>

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "host/python/bindings.hpp"

namespace sincline::python {
namespace {

/// Mel frames, conditioning, selectors and forced codes, each contiguous, with where each lies.
using Inputs = std::array<std::optional<Input>, 4>;
using Places = std::array<int, 4>;

nb::tuple describe_model(const GeneratorModel& model) {
    const GeneratorInfo& info = model.info();
    return nb::make_tuple(info.layers, info.residual_channels, info.skip_channels, info.classes,
                          info.max_dilation, info.sample_rate, info.mel,
                          nb::str{info.credit.data(), info.credit.size()});
}

GeneratorModel parse(const nb::bytes& file) {
    const std::span bytes{static_cast<const std::byte*>(file.data()), file.size()};
    const WithoutGil released;
    return GeneratorModel::parse(bytes);
}

void open_generator(Generator* self, const GeneratorModel& model, Precision precision,
                    std::uint64_t seed, int target, int place, int threads) {
    const Location worker = location_of(place);
    new (self) Generator{
        model, {precision, seed, location_of(target), worker.backend, worker.device, threads}};
}

/// With `out` it does not wait for a GPU, and returns nothing.
std::vector<Exported> run(Generator& generator, const std::vector<StreamId>& ids,
                          const Inputs& inputs, const Places& places, bool logits, bool activations,
                          const std::optional<Output>& out, std::uintptr_t stream,
                          const std::vector<Shape>& shapes) {
    std::array<ArrayView, 4> views;
    for (std::size_t i = 0; i < views.size(); ++i) {
        const std::optional<Input>& input = inputs[i];
        if (!input) continue;
        const auto values =
            static_cast<Frames>(input->size() / std::max<std::size_t>(ids.size(), 1));
        views[i] = {input->data(),         type_of(*input), std::ssize(ids), values, values, 1,
                    location_of(places[i])};
    }
    GeneratorChunk chunk{views[0], views[1],    views[2],         views[3],
                         logits,   activations, stream_of(stream)};
    if (out) chunk.buffer = Buffer{out->data(), out->nbytes()};
    const Interruptible released;
    try {
        const Generated made = generator.run(ids, chunk);
        if (out) return {};
        made.audio.wait();
        return {{made.audio, shapes.at(0)},
                {made.codes, shapes.at(1)},
                {made.logits, shapes.at(2)},
                {made.activations, shapes.at(3)}};
    } catch (const Interrupted&) {
        for (const StreamId id : ids) generator.remove(id);  // They are part of the way through.
        throw;
    }
}

}  // namespace

void bind_generate(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<WithoutGil> released;
    nb::enum_<Precision>(module, "Precision")
        .value("fp32", Precision::fp32)
        .value("fp16", Precision::fp16);
    nb::class_<GeneratorModel>(module, "GeneratorModel")
        .def_static("shipped", &GeneratorModel::shipped, released)
        .def_static("load", &GeneratorModel::load, released)
        .def_static("parse", &parse)
        .def("describe", &describe_model);
    nb::class_<Generator>(module, "Generator")
        .def("__init__", &open_generator, released)
        .def("add", &Generator::add, "key"_a.none(), released)
        .def("remove", &Generator::remove, released)
        .def("run", &run, "ids"_a, "inputs"_a.noconvert(), "places"_a, "logits"_a, "activations"_a,
             "out"_a.noconvert().none(), "stream"_a, "shapes"_a);
}

}  // namespace sincline::python
