#include "engine/chain/idle.hpp"

#include <algorithm>
#include <utility>

namespace sincline::detail {

Idle idle_of(const Chain& chain, const Plans& plans, int channels) {
    Idle idle;
    std::vector<std::vector<float>> frames(chain.size() + 1);  // none for silence
    for (std::size_t i = 0; i < chain.size(); ++i) {
        bool silent = !plans[i]->has_offset();
        chain.inputs(i).for_each([&](int signal) { silent = silent && frames[signal].empty(); });
        if (silent) continue;
        std::vector<float> heard;
        chain.inputs(i).for_each([&](int signal) {
            const std::size_t size = heard.size() + chain.channels_of(signal, channels);
            heard.insert(heard.end(), frames[signal].begin(), frames[signal].end());
            heard.resize(size);
        });
        std::vector<float>& frame = frames[i + 1] = plans[i]->settle(std::move(heard));
        if (chain.offset_stage() != i) continue;
        idle.offset = frame.front();
        std::ranges::fill(frame, 1.0F);
    }
    idle.gains = std::move(frames.back());
    return idle;
}

Tails tails_of(const Chain& chain, const Plans& plans) noexcept {
    Tails tails{};
    for (std::size_t i = 0; i < chain.size(); ++i)
        tails[i] = Ratio{chain.out_rate(), chain.timing(i).out_rate}.ceil(plans[i]->tail_frames());
    return tails;
}

}  // namespace sincline::detail
