// Transposes a square of 16-byte vectors. Highway includes this file once for each instruction set.
#if defined(SINCLINE_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_TRANSPOSE_INL
#undef SINCLINE_TRANSPOSE_INL
#else
#define SINCLINE_TRANSPOSE_INL
#endif

#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

/// Each round trades one bit of the row for one bit of the lane.
template <class D, int Side>
HWY_INLINE void transpose_square(D d, hwy::HWY_NAMESPACE::Vec<D> (&rows)[Side]) {
    namespace hn = hwy::HWY_NAMESPACE;
    static_assert(sizeof(rows[0]) == 16 && hn::MaxLanes(D{}) == Side);
    HWY_UNROLL(4)
    for (int round = 1; round < Side; round *= 2) {
        hn::Vec<D> next[Side];
        HWY_UNROLL(8)
        for (int i = 0; i < Side / 2; ++i) {
            next[2 * i] = hn::InterleaveLower(d, rows[i], rows[Side / 2 + i]);
            next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[Side / 2 + i]);
        }
        HWY_UNROLL(16)
        for (int i = 0; i < Side; ++i) rows[i] = next[i];
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
