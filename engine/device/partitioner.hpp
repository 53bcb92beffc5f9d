// What a back end supplies to divide a GPU's multiprocessors between us and a model.
#pragma once

#include <sincline/array.hpp>

#include <memory>
#include <vector>

#include "engine/device/device.hpp"

namespace sincline::detail {

/// All [control]. They throw BackendError.
class Partitioner {
public:
    Partitioner() = default;
    Partitioner(const Partitioner&) = delete;
    Partitioner& operator=(const Partitioner&) = delete;
    virtual ~Partitioner() = default;

    [[nodiscard]] virtual int multiprocessors() const noexcept = 0;

    /// The numbers that can be kept while the model gets some, in rising order. Never empty.
    [[nodiscard]] virtual std::vector<int> choices() const = 0;

    /// One that runs on the kept multiprocessors alone.
    [[nodiscard]] virtual std::unique_ptr<Queue> make_queue(int kept) = 0;

    /// One that runs on the others, and lasts until the process ends.
    [[nodiscard]] virtual StreamHandle model_stream(int kept) = 0;
};

/// [control] Throws a BackendError that says why there is none.
[[nodiscard]] std::unique_ptr<Partitioner> make_cuda_partitioner(int index);

}  // namespace sincline::detail
