#include "host/audio_file/model_file.hpp"

#include "host/io/console.hpp"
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

ModelFile read_model(const ModelOptions& options, int channels, Backend backend) {
    const std::string path = options.path.value_or("");
    AmpModel model = load_model(path);
    try {
        if (options.size < 1) model = model.at_size(options.size);
        if (options.normalize) model = model.normalized();
    } catch (const ConfigError& error) {
        throw FileError{path, error.what()};
    }
    if (channels % model.inputs() != 0) {
        throw FileError{path, "takes " + counted(model.inputs(), "channel") +
                                  " at a time, but the audio has " + std::to_string(channels)};
    }
    ModelFile file{model, channels / model.inputs() * model.outputs(), model.info().warnings};
    if (options.size < 1 && model.info().size_steps.empty()) {
        file.warnings.emplace_back("has only one size, so --size does nothing");
    }
    if (options.normalize && !model.info().loudness_db) {
        file.warnings.emplace_back("does not give its loudness, so --normalize does nothing");
    }
    if (backend != Backend::automatic) {
        if (const char* why = model.unsupported_on(backend)) {
            throw FileError{path, std::string{"cannot run on "} + name(backend) + ": " + why};
        }
    } else if (const char* why = model.unsupported_on(Backend::cuda); why && automatic_gpu(0)) {
        file.warnings.push_back(std::string{"runs on the CPU, not the GPU: "} + why);
    }
    for (std::string& warning : file.warnings) warning.insert(0, path + ": ");
    return file;
}

}  // namespace sincline::host
