#include "engine/run/clips/host_packing.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/parallel.hpp"
#include "engine/core/ratio.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {

std::int64_t packed_bytes(const ClipSpan& span, std::int64_t rows) noexcept {
    const auto size = static_cast<std::int64_t>(sample_bytes(span.type));
    return round_up(rows * span.frames.size() * size, 16);
}

void HostPacking::add(const ClipSpan& span, std::int64_t rows) {
    entries_.push_back({span, rows, bytes_});
    bytes_ += packed_bytes(span, rows);
}

ClipSpan HostPacking::packed(std::size_t index, std::byte* data) const noexcept {
    const Entry& entry = entries_[index];
    const bool interleaved = entry.is_interleaved();
    return {data + entry.offset, entry.span.frames, interleaved ? 1 : entry.span.frames.size(),
            interleaved ? entry.rows : 1, entry.span.type};
}

void HostPacking::copy(std::byte* data, bool back, int threads) const {
    // A thread is worth starting for a megabyte, and more than eight only queue for memory.
    const auto parts =
        static_cast<int>(std::clamp<std::int64_t>(bytes_ >> 20, 1, std::min(threads, 8)));
    const auto copy_part = [&](std::int64_t part, int) {
        for (std::size_t index = 0; index < entries_.size(); ++index) {
            const Entry& entry = entries_[index];
            const FrameRange all = entry.span.frames;
            const FrameRange share{all.begin + all.size() * part / parts,
                                   all.begin + all.size() * (part + 1) / parts};
            if (share.size() == 0) continue;
            ClipSpan from = entry.span.part(0, share), to = packed(index, data).part(0, share);
            if (back) std::swap(from, to);
            if (entry.is_interleaved()) {
                std::memcpy(to.data, from.data, entry.rows * share.size() * sample_bytes(to.type));
            } else {
                copy_rows(from, to, entry.rows);
            }
        }
    };
    parts == 1 ? copy_part(0, 0) : parallel_for(parts, parts, copy_part);
}

}  // namespace sincline::detail
