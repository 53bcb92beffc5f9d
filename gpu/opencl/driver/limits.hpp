// The machine's OpenCL devices, what each can do, and what the user has asked of them.
#pragma once

#include <sincline/opencl.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "engine/device/launch_budget.hpp"
#include "gpu/opencl/driver/api.hpp"

namespace sincline::detail::opencl {

/// All [control].
struct Settings {
    /// From the variable SINCLINE_OPENCL. Throws ConfigError for a word that it does not know.
    [[nodiscard]] static Settings from_environment();

    OpenClOptions options{};
    std::int64_t group = 0;  ///< 0 is measured.
    std::int64_t image_side = INT32_MAX;
    std::int64_t local_bytes = INT32_MAX;
    /// For each compute unit. The slowest, Intel's, do little over a billion multiply-adds a
    /// second.
    std::int64_t launch_work = 1 << 28;
    std::string text{};
};

struct Limits {
    Limits(cl_device_id device, const Settings& settings);

    /// For people.
    [[nodiscard]] std::string describe() const;

    std::string name;
    std::string driver;
    const char* unfit = nullptr;  ///< Why it cannot be used.
    bool is_gpu = false;
    bool doubles = false;
    bool fused = false;
    /// PoCL 3.1 miscounts the users of a kernel that runs on several queues at once, and aborts.
    bool serial_launches = false;
    std::int64_t image_side = 0;
    std::int64_t image_texels = 0;  ///< 0 if there are no images.
    std::int64_t group = 0;
    std::int64_t local_bytes = 0;
    std::int64_t buffer_bytes = 0;
    std::int64_t memory_bytes = 0;
    LaunchBudget budget;
};

/// [control] Of every platform, with the GPUs first and the unfit last. Throws a BackendError that
/// says why there is none.
[[nodiscard]] std::vector<cl_device_id> all_devices();

/// [control] Throws BackendError if there is no such one.
[[nodiscard]] cl_device_id device_at(int index);

}  // namespace sincline::detail::opencl
