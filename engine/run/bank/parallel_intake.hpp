// Takes in more packets than one core can copy in the time that they last.
#pragma once

#include <vector>

#include "engine/core/thread_pool.hpp"
#include "engine/run/bank/arrivals.hpp"

namespace sincline::detail {

/// Each thread finds the packets of a range of slots. Those with which their streams repeat need no
/// more of the caller's thread. Their samples then lie in order of range, so that a step can begin
/// on its first streams before the last have crossed the bus.
///
/// All [control]. It is kept between calls, since new pages would cost a push a millisecond.
class ParallelIntake {
public:
    void run(StreamTable& streams, const Arrivals& packets, ThreadPool& pool, int threads);

private:
    struct Repeat {
        std::size_t index = 0;
        std::size_t offset = 0;  ///< Among those of its range.
        std::uint32_t slot = 0, bytes = 0;
    };

    struct alignas(128) SlotRange {
        std::vector<Repeat> repeats;      ///< In order of index.
        std::vector<std::size_t> others;  ///< Likewise. None is for a stream in `repeats`.
        std::vector<std::uint8_t> seen;   ///< For each slot: no packet, one, or more.
        std::size_t repeat_bytes = 0, other_bytes = 0;
        std::size_t offset = 0;  ///< Of its repeats, among all.

        void find(const StreamTable& streams, const Arrivals& packets, std::size_t first,
                  std::size_t end);
    };

    struct Copy {
        const void* from = nullptr;
        std::span<std::byte> to{};
    };

    static void copy(std::span<const Copy> copies);
    void copy_repeats(const Arrivals& packets, std::size_t first, std::byte* staged) const;

    std::vector<SlotRange> ranges_;
    std::vector<std::size_t> others_;
    std::vector<Copy> other_copies_;
};

}  // namespace sincline::detail
