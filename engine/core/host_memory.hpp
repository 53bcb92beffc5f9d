// Zeroed host memory that SIMD code can load from and a GPU can map.
#pragma once

#include <cstddef>
#include <memory>

namespace sincline::detail {

/// Whole pages, because two mappings may not share one. All are touched at once, so that the
/// audio thread meets no page fault.
class HostMemory {
public:
    HostMemory() = default;

    /// [control] Throws ConfigError, with the size, if this machine could not hold it.
    explicit HostMemory(std::size_t bytes);

    [[nodiscard]] std::byte* data() const noexcept { return data_.get(); }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    template <class T>
    [[nodiscard]] T* as() const noexcept {
        return reinterpret_cast<T*>(data());
    }

private:
    struct Free {
        void operator()(std::byte* data) const noexcept;
    };

    std::unique_ptr<std::byte, Free> data_;
    std::size_t size_ = 0;
};

/// [control] Throws ConfigError if `bytes` is more than this machine has. Asking first matters,
/// because a system that overcommits would grant it and then kill the process.
void require_memory(std::size_t bytes,
                    const char* advice = "use fewer channels, smaller blocks or a smaller ratio");

}  // namespace sincline::detail
