// The batches that compute pieces. They keep filters and devices from file to file.
#pragma once

#include <sincline/batch_chain.hpp>

#include <mutex>

namespace sincline::host {

/// Any number of threads may use it at once.
class Batches {
public:
    /// The config's back end and device do not count.
    explicit Batches(const BatchConfig& config = {}) : config_{config}, cpu_{open({})} {}

    [[nodiscard]] const BatchChain& cpu() const noexcept { return cpu_; }

    /// A run has one GPU at most, which the first call opens. Throws BackendError.
    const BatchChain& gpu(Location where) const {
        const std::scoped_lock lock{mutex_};
        return gpu_ ? *gpu_ : gpu_.emplace(open(where));
    }

private:
    [[nodiscard]] BatchChain open(Location where) const {
        BatchConfig config = config_;
        config.backend = where.backend;
        config.device = where.device;
        return BatchChain{config};
    }

    BatchConfig config_;
    BatchChain cpu_;
    mutable std::mutex mutex_;
    mutable std::optional<BatchChain> gpu_;
};

}  // namespace sincline::host
