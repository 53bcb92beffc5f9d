#include "host/cli/pump/piece_plan.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::host {
namespace {

/// On a piece's larger side. The CPU wants it in its cache; a GPU wants few round trips.
constexpr double cpu_piece_samples = 1 << 16;
constexpr double gpu_piece_samples = 1 << 20;
constexpr double most_piece_samples = 1 << 21;

/// For the pieces of all threads together.
constexpr std::int64_t cpu_budget_bytes = 32 << 20;
constexpr std::int64_t gpu_budget_bytes = 128 << 20;

/// More would only wait for their turns to read and write.
constexpr std::int64_t most_threads = 16;

/// More than any chain looks ahead, so that an end this far off touches no output.
constexpr Frames frames_to_come = 1 << 28;

/// The input that one output needs. It varies a little with its place, and more near the ends.
Frames reach_of(const PieceRunner& runner, Frames clip_frames) {
    // With state, only the next output can be asked about. Near the start it has less before it
    // than later ones, so the plan may be outgrown.
    if (runner.has_state())
        return runner.input_needed({runner.position(), 1}, clip_frames).frames * 9 / 8;
    const Frames whole = runner.chain().output_frames(clip_frames);
    Frames reach = 0;
    for (Frames eighth = 0; eighth < 8; ++eighth) {
        reach = std::max(reach, runner.input_needed({whole * eighth / 8, 1}, clip_frames).frames);
    }
    return reach;
}

}  // namespace

PiecePlan plan_pieces(const AudioReader& reader, const PieceRunner& runner, int threads) {
    const FileChain& chain = runner.chain();
    const std::optional<Frames> expected = reader.info().frames;
    PiecePlan plan{.clip_frames = chain.is_stretched() ? expected.value_or(0) : frames_to_come};
    const double ratio =
        static_cast<double>(chain.output_frames(plan.clip_frames) - chain.tail_frames) /
        static_cast<double>(plan.clip_frames);
    const Frames reach = plan.reach =
        reach_of(runner, plan.clip_frames + (runner.has_state() ? reader.position() : 0));
    const int channels = std::max(runner.channels(), chain.output.channels);

    const bool is_long = chain.has_long_pieces();
    double samples = runner.has_gpu() ? gpu_piece_samples : cpu_piece_samples;
    // Where few cores share a long piece, half the length keeps more of it in their caches.
    if (is_long) samples = most_piece_samples / (runner.has_gpu() || threads > 2 ? 1 : 2);
    const auto fresh = static_cast<Frames>(samples / channels / std::max(ratio, 1.0));
    plan.input_frames = reach + std::max({fresh, reach / 4, reach * chain.least_reaches}) + 16;
    double given = static_cast<double>(plan.input_frames) * ratio;
    if (!is_long) {
        // A filter that works on whole blocks repeats work for a piece of less than one.
        const double most = 4.0 * static_cast<double>(reach * channels);
        given = std::min(given, std::clamp(most, 2 * samples, most_piece_samples) / channels);
    }
    plan.output_frames = static_cast<Frames>(std::ceil(given));
    plan.bytes =
        (plan.input_frames * runner.channels() + plan.output_frames * chain.output.channels) *
        static_cast<std::int64_t>(sample_bytes(chain.type()));

    // A thread that waits on a pipe could not be called back when another one fails.
    if (is_long || reader.is_streaming()) return plan;
    const std::int64_t fit = (runner.has_gpu() ? gpu_budget_bytes : cpu_budget_bytes) / plan.bytes;
    const Frames likely = reader.info().expected_frames();
    const std::int64_t busy = expected || likely > 0 ? likely / plan.input_frames / 2 : threads;
    // With state, one writes while the other reads and computes.
    if (runner.has_state()) threads = std::min(threads, 2);
    plan.threads =
        static_cast<int>(std::clamp<std::int64_t>(std::min({fit, busy, most_threads}), 1, threads));
    return plan;
}

}  // namespace sincline::host
