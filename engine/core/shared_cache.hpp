// Shares an expensive object among its users, and lets it go with the last of them.
#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace sincline::detail {

/// [control] Guards every cache. It is held across fork(), so a child never finds it locked.
[[nodiscard]] std::mutex& cache_mutex();

/// [control] Starts counting generations, if no cache has done so yet.
void watch_for_forks();

/// [any] How many fork()s lie between this process and the one that began to watch.
/// Threads and GPU contexts from an earlier generation do not exist here.
[[nodiscard]] int fork_generation() noexcept;

template <class Key, class T>
class SharedCache {
public:
    /// [control] `make` runs unlocked, as it may be slow. If two threads race, one result wins.
    template <class Make>
    std::shared_ptr<T> get(const Key& key, Make make) {
        if (auto found = find(key)) return found;
        std::shared_ptr<T> made = make();
        const std::scoped_lock lock{cache_mutex()};
        std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
        if (auto winner = entries_[key].lock()) return winner;
        entries_[key] = made;
        return made;
    }

private:
    std::shared_ptr<T> find(const Key& key) {
        const std::scoped_lock lock{cache_mutex()};
        const auto entry = entries_.find(key);
        return entry == entries_.end() ? nullptr : entry->second.lock();
    }

    std::map<Key, std::weak_ptr<T>> entries_;
};

}  // namespace sincline::detail
