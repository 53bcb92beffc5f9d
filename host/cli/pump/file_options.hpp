// What every command that turns one file into another can be asked.
#pragma once

#include "host/audio_file/audio_writer.hpp"
#include "host/cli/input_options.hpp"

#include <sincline/backend.hpp>
#include <sincline/threads.hpp>

namespace sincline::host {

struct FileOptions {
    std::string input{};
    std::string output{};
    InputOptions read{};
    WriteOptions write{};
    std::string extension{};  ///< The one that named `write.type`.
    bool overwrite = false;   ///< Whether files that are not ours may be replaced unasked.
    bool may_replace_input = true;
    std::optional<std::string> manifest{};

    Backend backend = Backend::automatic;
    int device = 0;
    int threads = default_threads();
    Frames block_frames = 0;  ///< 0 goes past the real-time engine.

    [[nodiscard]] bool is_on_folder() const {
        std::error_code unknown;
        return input != "-" && std::filesystem::is_directory(input, unknown);
    }
    [[nodiscard]] bool names_gpu() const noexcept {
        return backend != Backend::automatic && backend != Backend::cpu;
    }
};

}  // namespace sincline::host
