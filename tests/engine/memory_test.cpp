// The system's memory, some of which is kept from call to call.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <thread>

#include "engine/core/host_memory.hpp"
#include "engine/core/os/memory.hpp"
#include "engine/fft/aligned.hpp"

namespace sincline::test {
namespace {

using namespace detail;

TEST(Memory, BlocksOfAnySizeOnAnyThreadAreAlignedAndShareNoByte) {
    const auto use = [](int thread) {
        std::mt19937 random{static_cast<unsigned>(thread)};
        std::array<Aligned<std::uint8_t>, 5> held;
        for (int turn = 0; turn < 60; ++turn) {
            const std::size_t place = random() % held.size(), size = 1 + random() % (1U << 19U);
            const auto mark = static_cast<std::uint8_t>(1 + thread * held.size() + place);
            const std::span old{held[place].data(), held[place].size()};
            EXPECT_EQ(std::ranges::count(old, mark), std::ssize(old));
            held[place] = Aligned<std::uint8_t>{size};
            EXPECT_EQ(reinterpret_cast<std::uintptr_t>(held[place].data()) % 64, 0U);
            std::fill_n(held[place].data(), size, mark);

            const HostMemory pages{size / 4};
            EXPECT_EQ(reinterpret_cast<std::uintptr_t>(pages.data()) % os::page_bytes(), 0U);
        }
    };
    const std::jthread first{use, 0}, second{use, 1}, third{use, 2};
}

}  // namespace
}  // namespace sincline::test
