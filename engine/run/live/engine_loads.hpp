// The process's list of engines on GPUs, from which a partition is sized.
#pragma once

#include <memory>
#include <vector>

#include "engine/chain/measure.hpp"
#include "engine/core/os/wait.hpp"

namespace sincline::detail {

struct EngineLoad {
    std::shared_ptr<Device> device;
    ChainLoad work;  ///< For one block.
    Seconds block{};
    bool resident = false;
};

/// [control] It is on the list for as long as the result lives.
[[nodiscard]] std::shared_ptr<const EngineLoad> list_load(EngineLoad load);

/// [control]
[[nodiscard]] std::vector<EngineLoad> loads_on(const Device& device);

}  // namespace sincline::detail
