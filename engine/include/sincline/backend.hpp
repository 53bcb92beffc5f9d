// Where the work runs, and what this machine offers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sincline {

enum class Backend : std::uint8_t {
    automatic,  ///< Whichever measures faster for the load. Never an error.
    cpu,
    cuda,
    opencl,
};

/// [any] "auto", "cpu", "cuda" or "opencl".
[[nodiscard]] const char* name(Backend backend) noexcept;

struct DeviceInfo {
    Backend backend = Backend::cpu;
    int index = 0;  ///< Among the devices of its back end.
    bool available = false;
    std::string name{};
    std::string detail{};           ///< Its instruction set or limits, or why it is not available.
    std::int64_t memory_bytes = 0;  ///< 0 if unknown.
    bool is_gpu = false;            ///< OpenCL also offers CPUs, which `automatic` never takes.
};

/// [control] The CPU, then the devices of CUDA and OpenCL. A back end with no device has one entry
/// that says why. This loads their drivers, if there are any.
[[nodiscard]] std::vector<DeviceInfo> list_devices();

/// [control] The back end of GPU `index` as `automatic` sees it: CUDA, or failing that OpenCL.
[[nodiscard]] std::optional<Backend> automatic_gpu(int index = 0);

/// [any] The library's version, such as "0.1.0".
[[nodiscard]] const char* version() noexcept;

}  // namespace sincline
