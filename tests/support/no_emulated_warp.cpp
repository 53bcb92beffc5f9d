// For systems with no <ucontext.h>.
#include "tests/support/emulated_warp.hpp"

namespace sincline::test {

const bool can_emulate_warps = false;

Audio<float> emulate_amp(const detail::amp::Amp&, const Audio<float>&) {
    throw Error{"warps cannot be emulated here"};
}

}  // namespace sincline::test
