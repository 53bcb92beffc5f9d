#include "host/cli/pump/file_pump.hpp"

#include "host/audio_file/headroom.hpp"
#include "host/cli/pump/piece_pump.hpp"
#include "host/io/file_error.hpp"
#include "host/io/replacing.hpp"

#include <algorithm>
#include <limits>

namespace sincline::host {
namespace {

/// Floats are widened a few at a time, so that the doubles stay in the cache.
void write_piece(const ArrayView& result, std::vector<double>& doubles, AudioWriter& writer) {
    const auto count = static_cast<std::size_t>(result.rows * result.frames);
    if (result.type == SampleType::float64) {
        return writer.write({static_cast<const double*>(result.data), count});
    }
    const std::size_t step = std::min<std::size_t>((1 << 16) / result.rows * result.rows, count);
    doubles.resize(step);
    for (std::span rest{static_cast<const float*>(result.data), count}; !rest.empty();) {
        const std::span part = rest.first(std::min(step, rest.size()));
        std::ranges::copy(part, doubles.begin());
        const std::span widened{doubles.data(), part.size()};
        if (exceeds(widened, std::numeric_limits<float>::max())) {
            throw ConfigError{"the output is too large for floats"};
        }
        writer.write(widened);
        rest = rest.subspan(part.size());
    }
}

/// The GPU that the work may move to.
std::optional<int> spare_gpu(const FileOptions& options, const FileChain& chain) {
    if (options.backend != Backend::automatic || chain.is_cpu_only) return std::nullopt;
    return options.device;
}

/// One attempt at writing the output.
class FilePass {
public:
    FilePass(const FileOptions& options, const FileJob& job, const FileChain& chain,
             CleanReader& reader, const WriteOptions& write)
        : options_{options}, job_{job}, chain_{chain}, reader_{reader}, write_{write} {
        write_.samples_are_untouched = chain.samples_are_untouched && !reader.mixes();
    }

    Outcome run(const Batches& batches) {
        // A batch works on long blocks: they hold live audio back, and are large with many
        // channels.
        constexpr std::int64_t most_piece_bytes = 40 << 20;
        const bool is_live =
            reader_.is_streaming() && !input_.frames && OutputFile::is_stream(job_.output);
        if (options_.block_frames > 0 && chain_.resampler) {
            return run_in_engine({Processor::resampler(*chain_.resampler)});
        }
        if (!chain_.conversion && (options_.block_frames > 0 || is_live)) {
            return run_in_engine(chain_.processors);
        }
        PieceRunner runner{batches, chain_, input_.channels, job_.threads};
        if (options_.names_gpu()) runner.use_gpu({options_.backend, options_.device}, true);
        const std::int64_t piece_bytes = plan_pieces(reader_, runner, job_.threads).bytes;
        if (chain_.resampler &&
            (is_live || (!runner.has_gpu() && piece_bytes > most_piece_bytes))) {
            return run_in_resampler(*chain_.resampler);
        }
        return run_in_pieces(runner);
    }

private:
    /// Why the GPU was left, if it was. The reason may be empty.
    using GpuFailure = std::optional<std::string>;

    Outcome run_in_pieces(PieceRunner& runner) {
        return write_output([&](AudioWriter& writer, const ProgressCallback& progress) {
            std::vector<double> doubles;
            const auto write = [&](const ArrayView& piece) { write_piece(piece, doubles, writer); };
            pump_pieces(reader_, runner, job_.threads, spare_gpu(options_, chain_), write,
                        progress);
            return runner.gpu_failure();
        });
    }

    Outcome run_in_resampler(const ResampleSpec& spec) {
        Resampler resampler{spec,
                            {.channels = input_.channels,
                             .backend = options_.backend,
                             .device = options_.device,
                             .expected_frames = input_.expected_frames()}};
        const Backend first_backend = resampler.backend();
        return write_output([&](AudioWriter& writer, const ProgressCallback& progress) {
            pump_resampler(reader_, resampler, writer, progress);
            return resampler.backend() == first_backend ? GpuFailure{} : "";
        });
    }

    Outcome run_in_engine(const std::vector<Processor>& processors) {
        constexpr Frames usual_block_frames = 512;
        const bool is_asked = options_.block_frames > 0;
        const Frames block = is_asked ? options_.block_frames : usual_block_frames;
        Engine engine{processors,
                      {.channels = input_.channels,
                       .block_frames = block,
                       .constant_block = true,
                       .backend = options_.backend,
                       .device = options_.device,
                       .direct_on_cpu = !is_asked}};
        Outcome outcome = write_output([&](AudioWriter& writer, const ProgressCallback& progress) {
            pump_engine(reader_, engine, block, chain_.tail_frames, writer, progress);
            const char* failure = engine.stats().device_failure;
            return failure ? GpuFailure{failure} : std::nullopt;
        });
        if (is_asked) outcome.summary = summary_of(engine, chain_.output.rate);
        return outcome;
    }

    /// Opens the output, has `pump` fill it, and puts it in place.
    Outcome write_output(
        const std::function<GpuFailure(AudioWriter&, const ProgressCallback&)>& pump) {
        AudioWriter writer{job_.output, chain_.output, write_};
        const GpuFailure failure = pump(writer, [&](Frames done) { job_.progress(done, input_); });
        Outcome outcome{.excess_db = writer.excess_db(),
                        .damage = reader_.damage() ? reader_.damage() : chain_.damage};
        keep_damaged_input(job_.input, job_.output, outcome.damage, input_.has_video);
        writer.commit([&](const Descriptor& file) {
            if (job_.check) job_.check(file, outcome);
        });

        std::ranges::copy(reader_.warnings(), std::back_inserter(outcome.warnings));
        std::ranges::copy(writer.warnings(), std::back_inserter(outcome.warnings));
        if (failure) {
            outcome.warnings.push_back("the GPU failed, and the CPU finished the work" +
                                       (failure->empty() ? "" : ": " + *failure));
        }
        outcome.take_shape(reader_, chain_);
        outcome.became_lossy =
            writer.format() == SampleFormat::lossy && input_.format != SampleFormat::lossy;
        return outcome;
    }

    const FileOptions& options_;
    const FileJob& job_;
    const FileChain& chain_;
    CleanReader& reader_;
    const AudioInfo& input_ = reader_.info();
    WriteOptions write_;
};

void reopen(std::unique_ptr<CleanReader>& reader, const OpenInput& open_input) {
    const auto shape = [&] {
        return std::tuple{reader->info().rate, reader->info().channels, reader->info().frames};
    };
    const auto before = shape();
    reader.reset();
    reader = open_input();
    if (shape() != before) throw FileError{reader->name(), "changed while it was read"};
}

}  // namespace

void Outcome::take_shape(const AudioReader& reader, const FileChain& chain) {
    in_rate = reader.info().rate;
    out_rate = chain.output.rate;
    in_frames = reader.position();
    out_frames = chain.output_frames(in_frames);
    channels = chain.output.channels;
}

Outcome pump_file(const FileOptions& options, const Batches& batches, const FileJob& job,
                  const OpenInput& open_input, const MakeChain& make_chain) {
    std::unique_ptr<CleanReader> reader = open_input();
    const FileChain chain = make_chain(reader->info());
    Outcome outcome;
    const auto input = job.input_is_held ? std::nullopt : std::optional{job.input};
    write_to_fit(input, job.output, options.write, [&](const WriteOptions& write) {
        if (reader->position() > 0) reopen(reader, open_input);
        outcome = FilePass{options, job, chain, *reader, write}.run(batches);
    });
    return outcome;
}

void listen_to_file(const FileOptions& options, const Batches& batches, const FileJob& job,
                    CleanReader& reader, const FileChain& chain,
                    const std::function<void(ConstAudioView)>& listen) {
    const AudioInfo& input = reader.info();
    if (chain.processors.empty()) {
        std::vector<double> samples(1 << 15);
        while (const Frames frames = reader.read(samples)) {
            listen(ConstAudioView::interleaved(samples.data(), input.channels, frames));
            job.progress(reader.position(), input);
        }
        return;
    }
    PieceRunner runner{batches, chain, input.channels, job.threads};
    if (options.names_gpu()) runner.use_gpu({options.backend, options.device}, true);
    const auto take = [&](const ArrayView& piece) {
        listen(ConstAudioView::interleaved(static_cast<const float*>(piece.data),
                                           chain.output.channels, piece.frames));
    };
    pump_pieces(reader, runner, job.threads, spare_gpu(options, chain), take,
                [&](Frames done) { job.progress(done, input); });
}

void require_agreeing_type(const std::string& output, const WriteOptions& write,
                           const std::string& extension) {
    const FileType* named = FileType::find(extension_of(output));
    if (write.type && named && named != write.type) {
        throw FileError{output, "its extension contradicts --type " + extension};
    }
}

}  // namespace sincline::host
