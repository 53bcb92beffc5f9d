// Keeps the objects that were used last, so that the next call finds them ready.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <utility>

#include "engine/core/shared_cache.hpp"

namespace sincline::detail {

/// It has no destructor, as shared_cache.hpp asks of a static. Any other must call clear().
template <class Key, class T, std::size_t Capacity>
class RecentCache {
public:
    /// [control] `make` runs unlocked. Threads that race each make their own, which are equal.
    template <class Make>
    std::shared_ptr<const T> get(const Key& key, Make make) {
        if (auto found = find(key)) return found;
        auto made = std::make_shared<const T>(make());
        Entry oldest;  // It is freed after the lock is.
        const std::scoped_lock lock{cache_mutex()};
        if (entries_ == nullptr) entries_ = new std::array<Entry, Capacity>;
        oldest = std::move(entries_->back());
        std::shift_right(entries_->begin(), entries_->end(), 1);
        entries_->front() = {key, made};
        return made;
    }

    /// [control] Once no thread uses it.
    void clear() noexcept { delete std::exchange(entries_, nullptr); }

private:
    struct Entry {
        Key key{};
        std::shared_ptr<const T> value;
    };

    std::shared_ptr<const T> find(const Key& key) {
        const std::scoped_lock lock{cache_mutex()};
        if (entries_ == nullptr) return nullptr;
        const auto entry = std::ranges::find(*entries_, key, &Entry::key);
        if (entry == entries_->end()) return nullptr;
        std::rotate(entries_->begin(), entry, entry + 1);
        return entries_->front().value;
    }

    std::array<Entry, Capacity>* entries_ = nullptr;  // the newest first
};

}  // namespace sincline::detail
