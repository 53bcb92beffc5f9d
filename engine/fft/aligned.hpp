// An array that begins on a cache line. Unlike HostMemory it is not cleared, and takes no pages.
#pragma once

#include <cstddef>
#include <memory>

namespace sincline::detail {

template <class T>
class Aligned {
public:
    static constexpr std::size_t line = 64 / sizeof(T);

    Aligned() = default;
    explicit Aligned(std::size_t size)
        : storage_{std::make_unique_for_overwrite<T[]>(size + line)}, size_{size} {}

    [[nodiscard]] T* data() const noexcept {
        const auto past = reinterpret_cast<std::size_t>(storage_.get()) / sizeof(T) % line;
        return storage_.get() + (line - past) % line;
    }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    std::unique_ptr<T[]> storage_;
    std::size_t size_ = 0;
};

}  // namespace sincline::detail
