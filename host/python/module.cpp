#include <sincline/error.hpp>
#include <sincline/resample_spec.hpp>
#include <sincline/threads.hpp>

#include <exception>

#include "host/python/bindings.hpp"
#include "host/python/plain_call.hpp"

namespace sincline::python {
namespace {

void raise(const char* type, const Error& error) {
    if (PyErr_Occurred() != nullptr)
        return;  // A signal's handler has raised, and stopped the work.
    PyErr_SetString(nb::module_::import_("sincline._errors").attr(type).ptr(), error.what());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const ConfigError& error) {
        raise("ConfigError", error);
    } catch (const BackendError& error) {
        raise("BackendError", error);
    } catch (const FormatError& error) {
        raise("FormatError", error);
    } catch (const Error& error) {
        raise("Error", error);
    }
}

void bind(nb::module_& module) {
    // They would be printed at exit, whenever a daemon thread still holds one of our objects.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate);
    PlainArray::find_numpy();
    module.attr("version") = version();
    module.attr("max_sample") = max_sample;
    module.attr("usual_channels") = usual_channels;
    module.def("default_threads", &default_threads);
    module.def("limit_default_threads", &limit_default_threads);

    nb::enum_<Quality>(module, "Quality")
        .value("fast", Quality::fast)
        .value("high", Quality::high)
        .value("best", Quality::best);
    nb::enum_<Phase>(module, "Phase")
        .value("linear", Phase::linear)
        .value("minimum", Phase::minimum);
    nb::enum_<SampleType> types{module, "SampleType"};
    for (int index = 0; index <= static_cast<int>(SampleType::alaw); ++index) {
        types.value(name(static_cast<SampleType>(index)), static_cast<SampleType>(index));
    }
    // Python's own hash for an enum runs in the interpreter, and these are keys in every call.
    for (const char* type : {"Quality", "Phase", "SampleType"})
        module.attr(type).attr("__hash__") = nb::builtins()["object"].attr("__hash__");

    bind_amp(module);
    bind_arrays(module);
    bind_bank(module);
    bind_batch(module);
    bind_chain(module);
    bind_convolve(module);
    bind_device_stream(module);
    bind_engine(module);
    bind_mel(module);
    bind_generate(module);
    bind_partition(module);
    bind_steps(module);
    bind_stream(module);
}

}  // namespace
}  // namespace sincline::python

// NOLINTNEXTLINE: the names and arguments are nanobind's
NB_MODULE(_core, module) {
    sincline::python::bind(module);
}
