#include "host/cli/convolve_command.hpp"

#include "host/audio_file/response_file.hpp"
#include "host/cli/clean_reader.hpp"
#include "host/cli/conversion.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <sincline/batch_convolver.hpp>

#include <algorithm>
#include <cmath>
#include <new>

namespace sincline::host {
namespace {

/// The output that follows the input's last frame.
Frames tail_of(const Response& response) {
    return response.frames() - response.latency_frames() - 1;
}

AudioInfo describe_output(AudioInfo info, const ResponseFile& file) {
    const Response& response = file.response;
    if (info.frames && *info.frames > 0) *info.frames += tail_of(response);
    if (info.channels == 1 && response.outputs() > 1) {
        info.layout = file.info.layout;
        info.ambisonic = file.info.ambisonic;
    } else if (response.outputs() != info.channels) {
        info.layout.clear();
        info.ambisonic = false;
    }
    info.channels = response.outputs();
    return info;
}

/// Convolves a file as ranges of one clip, holding only the input that each needs.
class Pieces {
public:
    Pieces(const ConvolveOptions& options, const Response& response)
        : response_{response},
          convolver_{{.backend = options.backend, .device = options.device}},
          doubles_(std::size_t{1} << 16U) {}

    void run(AudioReader& reader, AudioWriter& writer, const ProgressCallback& progress) {
        const int inputs = response_.inputs();
        const Frames tail = tail_of(response_);
        // Each piece transforms the response again, so it is longer than that.
        const Frames piece = std::max<Frames>((1 << 21) / std::max(inputs, response_.outputs()),
                                              2 * response_.frames());
        std::vector<float> held;
        held.reserve((piece + response_.frames()) * inputs);
        Frames base = 0, done = 0;  // Where `held` begins, and the output so far.
        for (bool ended = false; !ended;) {
            ended = !read(reader, piece, held);
            const Frames frames = reader.position();
            if (frames == 0) return;
            const Frames ready = ended ? frames + tail : frames - response_.latency_frames();
            const ArrayView input{held.data(), SampleType::float32, inputs, frames - base, 1,
                                  inputs};
            write(convolve({input, response_, Range{done - base, ready - done}}), writer);
            done = ready;
            const Frames dropped = std::max<Frames>(done - tail - base, 0);
            held.erase(held.begin(), held.begin() + dropped * inputs);
            base += dropped;
            progress(frames);
        }
    }

    [[nodiscard]] const std::string& gpu_failure() const noexcept { return gpu_failure_; }

private:
    /// Whether all of those frames came.
    bool read(AudioReader& reader, Frames frames, std::vector<float>& held) {
        const int channels = response_.inputs();
        while (frames > 0) {
            const Frames wanted = std::min(frames, std::ssize(doubles_) / channels);
            const Frames count = reader.read_some(std::span{doubles_}.first(wanted * channels));
            if (count == 0) return false;
            held.insert(held.end(), doubles_.begin(), doubles_.begin() + count * channels);
            frames -= count;
        }
        return true;
    }

    Array convolve(const ConvolverClip& clip) {
        try {
            return convolver_.run({&clip, 1}, {.interleaved = true})[0];
        } catch (const BackendError& error) {
            gpu_failure_ = error.what();
            convolver_ = BatchConvolver{};
            return convolver_.run({&clip, 1}, {.interleaved = true})[0];
        }
    }

    void write(const Array& result, AudioWriter& writer) {
        const ArrayView& view = result.view();
        const auto* samples = static_cast<const float*>(view.data);
        const Frames step = std::ssize(doubles_) / view.rows;
        for (Frames first = 0; first < view.frames; first += step) {
            const std::span part(samples + first * view.rows,
                                 std::min(step, view.frames - first) * view.rows);
            if (std::ranges::count_if(part, [](float x) { return !std::isfinite(x); }) > 0) {
                throw ConfigError{"with this response the output is too large for floats"};
            }
            std::ranges::copy(part, doubles_.begin());
            writer.write(std::span{doubles_}.first(part.size()));
        }
    }

    const Response& response_;
    BatchConvolver convolver_;
    std::vector<double> doubles_;
    std::string gpu_failure_;
};

struct Notes {
    std::vector<std::string> warnings{};
    std::string summary{};
};

Notes convolve_file(const ConvolveOptions& options) {
    CleanReader reader{AudioReader::open(options.input), false, std::nullopt};
    const AudioInfo& info = reader.info();
    const ResponseFile file =
        read_response(options.response, info.rate, info.channels, options.outputs);
    Notes notes{file.warnings};
    ProgressLine line;
    const auto progress = [&](Frames done) {
        line.update([&](double seconds) {
            return audio_progress(done, info.frames.value_or(0), info.rate, seconds);
        });
    };
    const auto write_output = [&](const std::function<void(AudioWriter&)>& pump) {
        AudioWriter writer{options.output, describe_output(info, file), options.write};
        pump(writer);
        writer.commit();
        for (const auto* more : {&reader.warnings(), &writer.warnings()}) {
            notes.warnings.insert(notes.warnings.end(), more->begin(), more->end());
        }
    };

    std::string gpu_failure;
    const bool is_played = options.block_frames > 0;
    if (is_played || is_live(reader, options.output)) {
        constexpr Frames live_block_frames = 512;
        const Frames block = is_played ? options.block_frames : live_block_frames;
        Engine engine{{Processor::convolver(file.response)},
                      {.channels = info.channels,
                       .block_frames = block,
                       .constant_block = true,
                       .backend = options.backend,
                       .device = options.device,
                       .direct_on_cpu = !is_played}};
        write_output([&](AudioWriter& writer) {
            play_through(reader, engine, block, writer, progress, tail_of(file.response));
        });
        if (const char* failure = engine.stats().device_failure) gpu_failure = failure;
        if (is_played) notes.summary = summary_of(engine, info.rate);
    } else {
        Pieces pieces{options, file.response};
        write_output([&](AudioWriter& writer) { pieces.run(reader, writer, progress); });
        gpu_failure = pieces.gpu_failure();
    }
    if (!gpu_failure.empty()) notes.warnings.push_back(gpu_warning + (": " + gpu_failure));
    return notes;
}

}  // namespace

void run_convolve(const ConvolveOptions& options) {
    require_agreeing_type(options.output, options.write, options.extension);
    Notes notes;
    try {
        notes = convolve_file(options);
    } catch (const ConfigError& error) {
        throw FileError{InputFile::name_of(options.input), error.what()};
    } catch (const std::bad_alloc&) {
        throw FileError{InputFile::name_of(options.input), "out of memory"};
    }
    for (const std::string& warning : notes.warnings) warn(warning);
    if (!notes.summary.empty()) report(notes.summary);
}

}  // namespace sincline::host
