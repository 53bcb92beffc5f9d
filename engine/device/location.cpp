#include "engine/device/location.hpp"

#include "engine/core/checks.hpp"

namespace sincline::detail {

Location checked(Location location) {
    if (location.backend == Backend::cpu) return {};
    if (location.backend == Backend::cuda || location.backend == Backend::opencl) return location;
    throw ConfigError{std::string{"a location's back end is "} + name(location.backend) +
                      ", but must be cpu, cuda or opencl"};
}

std::string describe(Location location) {
    if (location.backend == Backend::cpu) return "the host";
    return std::string{name(location.backend)} + ":" + std::to_string(location.device);
}

Location choose_worker(Backend backend, int device, Location input, Location result) {
    constexpr Location host;
    if (input != host && result != host && input != result) {
        throw ConfigError{"the input lies on " + describe(input) +
                          ", so the result cannot lie on " + describe(result)};
    }
    const Location held = input != host ? input : result;
    if (held == host) return backend == Backend::automatic ? host : checked({backend, device});
    if (backend != Backend::automatic && backend != held.backend) {
        throw ConfigError{std::string{"the back end is "} + name(backend) + ", but the " +
                          (input != host ? "input lies" : "result is to lie") + " on " +
                          describe(held)};
    }
    return held;
}

void require_known(SampleType type) {
    require_range("the sample type", static_cast<int>(type), 0, static_cast<int>(SampleType::alaw));
}

}  // namespace sincline::detail
