// An array that begins on a cache line. Unlike HostMemory it is not cleared, and takes no pages.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "engine/core/os/memory.hpp"

namespace sincline::detail {

template <class T>
class Aligned {
public:
    static constexpr std::size_t line = 64 / sizeof(T);

    Aligned() = default;
    explicit Aligned(std::size_t size)
        : storage_{static_cast<T*>(os::allocate_aligned(size * sizeof(T), 64))}, size_{size} {}

    [[nodiscard]] T* data() const noexcept { return storage_.get(); }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    static_assert(std::is_trivial_v<T>);

    struct Free {
        void operator()(T* storage) const noexcept { os::free_aligned(storage); }
    };

    std::unique_ptr<T, Free> storage_;
    std::size_t size_ = 0;
};

}  // namespace sincline::detail
