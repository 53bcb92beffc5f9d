// The system's pages.
#pragma once

#include <cstddef>

namespace sincline::detail::os {

/// [any]
[[nodiscard]] std::size_t page_bytes() noexcept;

/// [any] 0 if unknown.
[[nodiscard]] std::size_t physical_memory_bytes() noexcept;

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

/// [control] Throws std::bad_alloc. Give it back with free_aligned().
[[nodiscard]] void* allocate_aligned(std::size_t bytes, std::size_t alignment);
void free_aligned(void* address) noexcept;

/// [control] What lies under those: a heap that keeps the pages which the next call will need.
[[nodiscard]] void* allocate_block(std::size_t bytes);
void free_block(void* address) noexcept;

/// [control] Asks for huge pages, if this stretch holds a few. In small ones, faulting a large
/// result in takes as long as computing it.
void prefer_huge_pages(void* address, std::size_t bytes) noexcept;

/// [control] Addresses with no memory behind them. Throws std::bad_alloc.
[[nodiscard]] void* reserve_addresses(std::size_t bytes);
void release_addresses(void* address, std::size_t bytes) noexcept;

}  // namespace sincline::detail::os
