// Decides how many of a GPU's multiprocessors to keep from a model.
#pragma once

#include <sincline/partition.hpp>

#include <functional>
#include <memory>
#include <span>

#include "engine/core/os/wait.hpp"
#include "engine/device/partitioner.hpp"

namespace sincline::detail {

/// [control] The fewest of the rising `choices` on which `step` leaves enough of a block to spare.
/// `on_all` is its time on the whole GPU. Throws ConfigError if none will do.
[[nodiscard]] int fewest_that_keep_up(std::span<const int> choices, Seconds block, Seconds on_all,
                                      const std::function<Seconds(int)>& step);

/// [control] partition_gpu(), on any device.
[[nodiscard]] GpuPartition partition_device(const std::shared_ptr<Device>& device,
                                            Partitioner& partitioner, int keep);

}  // namespace sincline::detail
