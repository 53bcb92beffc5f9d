#include "tests/support/emulated_warp.hpp"

#include <ucontext.h>

#include <array>

#include "engine/processors/amp/clip_job.hpp"
#include "gpu/cuda/amp/play.hpp"

namespace sincline::detail::cuda::warp {
namespace {

struct Lane {
    ucontext_t context{};
    std::array<char, 1 << 16> stack{};
    unsigned products = 0;
    // Two of each, since a lane may offer the next before the last has read this one.
    Patch inputs[2]{};
    Pair tiles[2]{};
};

struct Warp {
    std::array<Lane, lanes> all;
    ucontext_t caller{};
    int running = 0;
    amp::Job job;
    Pair pairs[shelves][shelf_pairs * lanes]{};
};

Warp* the_warp = nullptr;

}  // namespace

int lane() {
    return the_warp->running;
}

Pair* shelf(int index) {
    return the_warp->pairs[index] + lane();
}

void meet() {
    Lane& from = the_warp->all[lane()];
    the_warp->running = (lane() + 1) % lanes;
    swapcontext(&from.context, &the_warp->all[lane()].context);
}

void multiply_add(Patch& sum, const Patch& in, Pair tile) {
    auto& all = the_warp->all;
    const unsigned turn = all[lane()].products++ % 2;
    all[lane()].inputs[turn] = in;
    all[lane()].tiles[turn] = tile;
    meet();
    for (int row = 0; row < 2; ++row) {
        for (int part = 0; part < 4; ++part) {
            const Pair x = all[lane() / 4 * 4 + part].inputs[turn].rows[row];
            const auto product = [&](int output) {
                const Pair weights = all[output * 4 + part].tiles[turn];
                return x.first * weights.first + x.second * weights.second;
            };
            sum.rows[row].first += product(lane() % 4 * 2);
            sum.rows[row].second += product(lane() % 4 * 2 + 1);
        }
    }
}

float quotient(float above, float below) {
    return above / below;
}

Pair load_state(const float* address) {
    return {address[0], address[1]};
}

void store_state(float* address, Pair pair) {
    address[0] = pair.first;
    address[1] = pair.second;
}

Pair load_weights(const float* address) {
    return load_state(address);
}

}  // namespace sincline::detail::cuda::warp

namespace sincline::test {

#ifdef SINCLINE_SANITIZED
const bool can_emulate_warps = false;
#else
const bool can_emulate_warps = true;
#endif

Audio<float> emulate_amp(const detail::amp::Amp& amp, const Audio<float>& input) {
    using namespace detail::cuda::warp;
    Audio<float> output{amp.network->cpu.outputs(), input.frames()};
    const auto span = [](const Audio<float>& audio) {
        return detail::ClipSpan{
            const_cast<float*>(audio.samples.data()), {0, audio.frames()}, 1, audio.channels};
    };
    const detail::amp::ClipJob clip{amp, span(input), span(output)};
    detail::amp::Job job = detail::amp::segmented({&clip, 1}, 2).front();
    job.models[0].tiles = amp.network->tiled.memory.data();
    std::vector<float> state(amp.network->tiled.state_bytes / sizeof(float), std::nanf(""));

    const auto warp = std::make_unique<Warp>();
    the_warp = warp.get();
    for (const detail::amp::Pass& pass : detail::amp::passes_of({&job, 1}, 1, 1 << 20)) {
        warp->job = job;
        warp->job.select(pass.first_item, reinterpret_cast<std::byte*>(state.data()));
        warp->job.slice(pass.frames);
        for (Lane& each : warp->all) {
            getcontext(&each.context);
            each.context.uc_stack = {each.stack.data(), 0, each.stack.size()};
            each.context.uc_link = &warp->caller;
            // The kernel ends with a meeting, so the first lane to leave leaves no work undone.
            makecontext(&each.context, [] { play(the_warp->job); }, 0);
        }
        warp->running = 0;
        swapcontext(&warp->caller, &warp->all[0].context);
    }
    the_warp = nullptr;
    return output;
}

}  // namespace sincline::test
