// Lays audio on the host end to end, with no gaps, so that one copy takes it to or from a GPU.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

[[nodiscard]] std::int64_t packed_bytes(const ClipSpan& span, std::int64_t rows) noexcept;

/// All [control].
class HostPacking {
public:
    void add(const ClipSpan& span, std::int64_t rows);

    [[nodiscard]] std::int64_t bytes() const noexcept { return bytes_; }

    /// What was added with this index, in a packed copy that begins at `data`.
    [[nodiscard]] ClipSpan packed(std::size_t index, std::byte* data) const noexcept;

    void pack(std::byte* data, int threads) const { copy(data, false, threads); }
    void unpack(std::byte* data, int threads) const { copy(data, true, threads); }

private:
    struct Entry {
        ClipSpan span;
        std::int64_t rows = 1;
        std::int64_t offset = 0;

        [[nodiscard]] bool is_interleaved() const noexcept {
            return span.row_stride == 1 && span.frame_stride == rows;
        }
    };

    void copy(std::byte* data, bool back, int threads) const;

    std::vector<Entry> entries_;
    std::int64_t bytes_ = 0;
};

}  // namespace sincline::detail
