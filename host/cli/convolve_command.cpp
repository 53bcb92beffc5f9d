#include "host/cli/convolve_command.hpp"

#include <sincline/batch_convolver.hpp>

#include <algorithm>

namespace sincline::host {
namespace {

class ConvolverBatch final : public PieceBatch {
public:
    ConvolverBatch(Response response, Location where)
        : response_{std::move(response)},
          convolver_{{.backend = where.backend, .device = where.device}} {}

    [[nodiscard]] Range input_needed(const Piece& piece) const override {
        return within_clip(
            {piece.output.first - tail_of(response_), piece.output.frames + response_.frames() - 1},
            piece);
    }

    [[nodiscard]] Array run(const Piece& piece, Buffer buffer) override {
        const ConvolverClip clip{
            piece.input, response_,
            Range{piece.output.first - piece.place.first, piece.output.frames}};
        return convolver_.run(
            {&clip, 1}, {.type = SampleType::float32, .interleaved = true, .buffer = buffer})[0];
    }

private:
    Response response_;
    BatchConvolver convolver_;
};

}  // namespace

void run_convolve(const EffectOptions& options, int outputs) {
    run_effect(options, std::nullopt, max_sample, [&](const AudioInfo& input) {
        FileChain chain{.output = input, .least_reaches = 2};
        const Response response = add_response(chain, options, input.rate, outputs);
        chain.processors = [=] {
            return std::vector{Processor::convolver(response, {.frames = 1})};
        };
        chain.open_batch = [=](Location where) {
            return std::make_unique<ConvolverBatch>(response, where);
        };
        return chain;
    });
}

}  // namespace sincline::host
