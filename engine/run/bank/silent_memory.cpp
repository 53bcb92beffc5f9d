#include "engine/run/bank/silent_memory.hpp"

#include <utility>

#include "engine/core/codec.hpp"

namespace sincline::detail {
namespace {

constexpr std::size_t pattern_bytes = std::size_t{1} << 22;

}  // namespace

std::byte silence_in(SampleType type) noexcept {
    std::byte silence{};
    with_codec(type, [&]<class Codec>(Codec) {
        if constexpr (sizeof(typename Codec::Stored) == 1)
            silence = static_cast<std::byte>(Codec::encode(0.0F));
    });
    return silence;
}

SilentMemory::Kind::Kind(const std::shared_ptr<Runtime>& runtime, std::byte silence,
                         StreamHandle stream)
    : pattern{runtime, pattern_bytes, stream}, pool{*runtime, silence} {
    const std::vector bytes(pattern_bytes, silence);
    runtime->copy(pattern.data(), bytes.data(), pattern_bytes, stream);
    runtime->fence(stream)->wait();
}

PinnedPool::Lease SilentMemory::lease(std::size_t bytes, std::byte silence) {
    if (!stream_) stream_ = runtime_->make_stream();
    return kinds_.try_emplace(silence, runtime_, silence, stream_.get())
        .first->second.pool.lease(bytes);
}

void SilentMemory::recycle(PinnedPool::Lease lease, std::size_t bytes, std::byte silence) {
    used_.push_back({std::move(lease), bytes, silence});
}

void SilentMemory::clear_recycled() {
    std::erase_if(used_, [&](const Used& used) {
        if (used.lease.is_shared()) return false;
        used.lease.fill(kinds_.at(used.silence).pattern.data(), pattern_bytes, used.bytes,
                        stream_.get());
        return true;
    });
}

}  // namespace sincline::detail
