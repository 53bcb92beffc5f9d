// Where the work runs, and what this machine offers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sincline {

enum class Backend : std::uint8_t {
    automatic,  ///< Whichever measures faster for the load. Never an error.
    cpu,
    cuda,
};

/// [any] "auto", "cpu" or "cuda".
[[nodiscard]] const char* name(Backend backend) noexcept;

struct DeviceInfo {
    Backend backend = Backend::cpu;
    int index = 0;  ///< Among the devices of its back end.
    bool available = false;
    std::string name{};
    std::string detail{};           ///< The instruction set in use, or why it is not available.
    std::int64_t memory_bytes = 0;  ///< 0 if unknown.
};

/// [control] The CPU, then each GPU. A back end with no device has one entry that says why.
/// This loads the GPU's driver, if there is one.
[[nodiscard]] std::vector<DeviceInfo> list_devices();

/// [any] The library's version, such as "0.1.0".
[[nodiscard]] const char* version() noexcept;

}  // namespace sincline
