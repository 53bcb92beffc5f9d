// The batches that compute pieces. They keep filters and devices from file to file.
#pragma once

#include <sincline/batch_chain.hpp>

#include <map>
#include <mutex>
#include <tuple>

namespace sincline::host {

/// Any number of threads may use it at once.
class Batches {
public:
    /// Only the config's quality and phase count.
    explicit Batches(const BatchConfig& config = {}) : config_{config} {}

    /// The first call opens it. Throws BackendError.
    const BatchChain& at(Location where, int threads) const {
        BatchConfig config = config_;
        config.backend = where.backend;
        config.device = where.device;
        config.threads = threads;
        const std::scoped_lock lock{mutex_};
        return open_.try_emplace({where.backend, where.device, threads}, config).first->second;
    }

private:
    BatchConfig config_;
    mutable std::mutex mutex_;
    mutable std::map<std::tuple<Backend, int, int>, BatchChain> open_;
};

}  // namespace sincline::host
