// Lays a model out as layout.hpp describes, and puts it on the device.
#pragma once

#include <vector>

#include "engine/generate/model.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/generate/kernel.hpp"

namespace sincline::detail::cuda::wavenet {

/// All [control].
class DeviceModel {
public:
    DeviceModel(const generate::Model& model, bool half, const Kernel& kernel, Context& context);

    [[nodiscard]] const Layout& layout() const noexcept { return net_; }

private:
    Layout net_;
    DeviceMemory weights_, floats_;
};

}  // namespace sincline::detail::cuda::wavenet
