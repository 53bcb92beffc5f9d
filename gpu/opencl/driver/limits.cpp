#include "gpu/opencl/driver/limits.hpp"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <sstream>

#include "engine/core/checks.hpp"
#include "engine/core/os/library.hpp"
#include "engine/core/os/process.hpp"

namespace sincline::detail::opencl {
namespace {

constexpr std::int64_t least_local_bytes = 1024;

template <class T>
T about(cl_device_id device, cl_device_info what) {
    return ask<T>(api().clGetDeviceInfo, device, what);
}

/// Simulators claim to be everything.
bool is_a_gpu(cl_device_id device) {
    return (about<cl_device_type>(device, CL_DEVICE_TYPE) &
            (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
}

std::vector<cl_device_id> list_devices(const Api& cl) {
    cl_uint count = 0;
    if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
        unavailable("no OpenCL driver is installed");
    std::vector<cl_platform_id> platforms(count);
    check(cl.clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
    std::vector<cl_device_id> devices;
    for (cl_platform_id platform : platforms) {
        if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS ||
            count == 0)
            continue;
        devices.resize(devices.size() + count);
        check(cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                                &devices[devices.size() - count], nullptr),
              "listing devices");
    }
    return devices;
}

}  // namespace

Settings Settings::from_environment() {
    Settings settings{.text = os::environment("SINCLINE_OPENCL")};
    std::string spaced = settings.text;
    std::ranges::replace(spaced, ',', ' ');
    std::istringstream words{spaced};
    for (std::string word; words >> word;) {
        const auto number = [&](const std::string& name, std::int64_t& value, std::int64_t least) {
            if (!word.starts_with(name + "=")) return false;
            const char* end = word.data() + word.size();
            const auto read = std::from_chars(word.data() + name.size() + 1, end, value);
            if (read.ptr != end || read.ec != std::errc{}) return false;
            require_range(("SINCLINE_OPENCL's " + name).c_str(), value, least, INT32_MAX);
            return true;
        };
        if (word == "images" || word == "buffers") {
            settings.options.path = word == "images" ? OpenClPath::images : OpenClPath::buffers;
        } else if (word == "half") {
            settings.options.half_weights = true;
        } else if (!number("group", settings.group, 1) &&
                   !number("image_side", settings.image_side, 64) &&
                   !number("launch_work", settings.launch_work, 1) &&
                   !number("local_bytes", settings.local_bytes, least_local_bytes)) {
            throw ConfigError{
                "SINCLINE_OPENCL holds '" + word +
                "', but takes only images, buffers, half, group=N, image_side=N, local_bytes=N "
                "and launch_work=N"};
        }
    }
    return settings;
}

Limits::Limits(cl_device_id device, const Settings& settings)
    : name{about<std::string>(device, CL_DEVICE_NAME)},
      driver{about<std::string>(device, CL_DEVICE_VERSION)} {
    if (driver.starts_with("OpenCL 1.0") || driver.starts_with("OpenCL 1.1")) {
        unfit = "it is older than OpenCL 1.2";
        return;
    }
    driver += ", driver " + about<std::string>(device, CL_DRIVER_VERSION);
    const auto extensions = about<std::string>(device, CL_DEVICE_EXTENSIONS);
    is_gpu = is_a_gpu(device);
    serial_launches = driver.find("PoCL") != std::string::npos;
    doubles = extensions.find("cl_khr_fp64") != std::string::npos;
    fused = (about<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0;
    if (about<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != 0) {
        image_side = std::min<std::int64_t>(
            settings.image_side, about<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH));
        image_texels = std::min<std::int64_t>({image_side * image_side, INT32_MAX,
                                               static_cast<std::int64_t>(about<std::size_t>(
                                                   device, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE))});
    }
    group = about<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    local_bytes = std::min<std::int64_t>(settings.local_bytes,
                                         about<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE));
    // Kernels count texels in 32 bits.
    buffer_bytes = std::min<cl_ulong>(about<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                      cl_ulong{1} << 36U);
    memory_bytes = about<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    budget = {about<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), settings.launch_work};
    if (about<cl_bool>(device, CL_DEVICE_AVAILABLE) == 0)
        unfit = "its driver says that it is not available";
    if (about<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0)
        unfit = "its driver has no compiler";
    if (local_bytes < least_local_bytes) unfit = "it has less than 1 KB of local memory";
}

std::string Limits::describe() const {
    using std::to_string;
    if (unfit != nullptr) return unfit;
    return std::string{is_gpu ? "GPU" : "not a GPU"} + "; " +
           (image_texels == 0 ? "no images"
                              : "images to " + to_string(image_side) + " a side and " +
                                    to_string(image_texels) + " texels") +
           "; buffers to " + to_string(buffer_bytes >> 20) + " MB; work groups to " +
           to_string(group) + "; " + to_string(local_bytes >> 10) + " KB of local memory; " +
           (doubles ? "doubles; " : "no doubles; ") + driver;
}

std::vector<cl_device_id> all_devices() {
    const Api& cl = api();
    // Some drivers start up on the first call, and show no device to a second thread meanwhile.
    static std::mutex starting;
    const std::scoped_lock lock{starting};
    static constinit bool have_started = false;
    std::vector<cl_device_id> devices;
    const auto list = [&] { devices = list_devices(cl); };
    have_started ? list() : os::keeping_signal_handlers(list);
    have_started = true;
    if (devices.empty()) unavailable("no OpenCL driver has a device");
    // Device 0 is everyone's default, and an old driver often lists the same card as a new one.
    std::vector<cl_device_id> ranked[3];
    for (cl_device_id device : devices) {
        const Limits limits{device, {}};
        ranked[limits.unfit != nullptr ? 2 : limits.is_gpu ? 0 : 1].push_back(device);
    }
    devices.clear();
    for (const auto& rank : ranked) devices.insert(devices.end(), rank.begin(), rank.end());
    return devices;
}

cl_device_id device_at(int index) {
    const std::vector<cl_device_id> devices = all_devices();
    if (index < 0 || index >= std::ssize(devices)) {
        unavailable("there is no device " + std::to_string(index) + "; they are numbered 0 to " +
                    std::to_string(devices.size() - 1));
    }
    return devices[index];
}

}  // namespace sincline::detail::opencl
