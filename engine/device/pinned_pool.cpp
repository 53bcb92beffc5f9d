#include "engine/device/pinned_pool.hpp"

#include <algorithm>
#include <bit>

#include "engine/device/fence_wait.hpp"

namespace sincline::detail {

PinnedPool::~PinnedPool() {
    for (const auto& allocation : returned_) {
        try {
            if (allocation->last_copy) allocation->last_copy->wait();
        } catch (const std::exception&) {
            return;  // A failed device copies no more.
        }
    }
}

void PinnedPool::Lease::upload(void* to, std::size_t bytes, StreamHandle stream,
                               std::size_t first) const {
    Runtime& runtime = allocation_.get_deleter().pool->runtime_;
    if (runtime.is_captured(stream)) {
        runtime.keep_for_graph(owner(), stream);  // Each run of the graph reads it again.
        return runtime.copy(to, data() + first, bytes, stream);
    }
    // One fence has to stand for an earlier copy too.
    if (allocation_->last_copy) runtime.follow(*allocation_->last_copy, stream);
    runtime.copy(to, data() + first, bytes, stream);
    allocation_->last_copy = runtime.fence(stream);
}

void PinnedPool::Lease::download(const void* from, std::size_t bytes, StreamHandle stream) const {
    Runtime& runtime = allocation_.get_deleter().pool->runtime_;
    runtime.copy(data(), from, bytes, stream);
    allocation_->last_copy = runtime.fence(stream);
}

void PinnedPool::Lease::fill(const void* pattern, std::size_t pattern_bytes, std::size_t bytes,
                             StreamHandle stream) const {
    Runtime& runtime = allocation_.get_deleter().pool->runtime_;
    if (allocation_->last_copy) runtime.follow(*allocation_->last_copy, stream);
    for (std::size_t at = 0; at < bytes; at += pattern_bytes)
        runtime.copy(data() + at, pattern, std::min(pattern_bytes, bytes - at), stream);
    allocation_->last_copy = runtime.fence(stream);
}

void PinnedPool::Lease::wait() const {
    wait_unless_interrupted(*allocation_->last_copy);
}

void PinnedPool::Lease::Return::operator()(Allocation* allocation) const noexcept {
    const std::scoped_lock lock{pool->mutex_};
    pool->returned_.emplace_back(allocation);
}

std::unique_ptr<PinnedPool::Allocation> PinnedPool::take_returned(std::size_t size) {
    const std::size_t most_in_flight = std::clamp<std::size_t>((64U << 20U) / size, 3, 64);
    const std::scoped_lock lock{mutex_};
    const auto fits = [&](const auto& allocation) {
        return allocation->memory->size() == size && allocation->memory.use_count() == 1;
    };
    auto found = std::ranges::find_if(returned_, [&](const auto& allocation) {
        return fits(allocation) && (!allocation->last_copy || allocation->last_copy->passed());
    });
    if (found == returned_.end() &&
        static_cast<std::size_t>(std::ranges::count_if(returned_, fits)) >= most_in_flight) {
        found = std::ranges::find_if(returned_, fits);
    }
    if (found == returned_.end()) {
        returned_.reserve(++made_);  // so that returning one cannot fail
        return nullptr;
    }
    std::unique_ptr<Allocation> allocation = std::move(*found);
    returned_.erase(found);
    return allocation;
}

PinnedPool::Lease PinnedPool::lease(std::size_t bytes) {
    const std::size_t size = std::bit_ceil(std::max<std::size_t>(bytes, 1U << 16U));
    std::unique_ptr<Allocation> allocation = take_returned(size);
    if (!allocation) {
        allocation = std::make_unique<Allocation>();
        allocation->memory = std::make_shared<HostMemory>(size);
        if (initial_ != std::byte{}) std::fill_n(allocation->memory->data(), size, initial_);
        allocation->pin = runtime_.device()->pin(*allocation->memory);
    }
    if (allocation->last_copy) allocation->last_copy->wait();
    allocation->last_copy = nullptr;
    Lease lease;
    lease.allocation_ = {allocation.release(), {this}};
    return lease;
}

}  // namespace sincline::detail
