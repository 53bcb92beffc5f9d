// Shares an expensive object among its users, and lets it go with the last of them.
//
// A static in the library must need neither construction nor destruction. The compiler would guard
// either with a lock that a fork() can leave held, and other threads may still be at work at exit.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "engine/core/os/process.hpp"

namespace sincline::detail {

template <class Key, class T>
class SharedCache {
public:
    constexpr SharedCache() = default;
    SharedCache(const SharedCache&) = delete;
    SharedCache& operator=(const SharedCache&) = delete;

    /// [control] `make` runs unlocked, as it may be slow. If two threads race, one result wins.
    template <class Make>
    std::shared_ptr<T> get(const Key& key, Make make) {
        if (auto found = find(key)) return found;
        std::shared_ptr<T> made = make();
        const std::scoped_lock lock{cache_mutex()};
        if (entries == nullptr) entries = new Entries;
        if (number_ == 0) number_ = ++caches;
        std::erase_if(*entries, [](const auto& entry) { return entry.second.expired(); });
        std::weak_ptr<T>& entry = (*entries)[{number_, key}];
        if (auto winner = entry.lock()) return winner;
        entry = made;
        return made;
    }

private:
    using Entries = std::map<std::pair<std::uint64_t, Key>, std::weak_ptr<T>>;

    std::shared_ptr<T> find(const Key& key) {
        const std::scoped_lock lock{cache_mutex()};
        if (number_ == 0) return nullptr;
        const auto entry = entries->find({number_, key});
        return entry == entries->end() ? nullptr : entry->second.lock();
    }

    // All caches of one type keep their entries here, so that none needs a destructor.
    static constinit inline Entries* entries = nullptr;
    static constinit inline std::uint64_t caches = 0;

    std::uint64_t number_ = 0;  // from its first entry on
};

}  // namespace sincline::detail
