#include "host/audio_file/model_file.hpp"

#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

/// Its errors name the file already, and must not be taken for ones about the audio.
AmpModel load_model(const std::string& path) {
    try {
        return AmpModel::load(path);
    } catch (const ConfigError& error) {
        throw Error{error.what()};
    }
}

}  // namespace

ModelFile read_model(const ModelOptions& options, Backend backend) {
    const std::string path = options.path.value_or("");
    AmpModel model = load_model(path);
    try {
        if (options.size < 1) model = model.at_size(options.size);
        if (options.normalize) model = model.normalized();
    } catch (const ConfigError& error) {
        throw FileError{path, error.what()};
    }
    require_support(model, backend, path);
    ModelFile file{model, model.info().warnings};
    if (options.size < 1 && model.info().size_steps.empty()) {
        file.warnings.emplace_back("has only one size, so --size does nothing");
    }
    if (const char* why = model.unsupported_on(Backend::cuda);
        why && backend == Backend::automatic && automatic_gpu(0)) {
        file.warnings.push_back(std::string{"runs on the CPU, not the GPU: "} + why);
    }
    for (std::string& warning : file.warnings) warning.insert(0, path + ": ");
    return file;
}

void require_support(const AmpModel& model, Backend backend, const std::string& path) {
    if (backend == Backend::automatic) return;
    if (const char* why = model.unsupported_on(backend)) {
        throw FileError{path, std::string{"cannot run on "} + name(backend) + ": " + why};
    }
}

}  // namespace sincline::host
