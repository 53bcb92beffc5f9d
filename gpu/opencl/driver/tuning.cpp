#include "gpu/opencl/driver/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "engine/core/os/wait.hpp"
#include "gpu/opencl/driver/disk_cache.hpp"

namespace sincline::detail::opencl {
namespace {

std::string name_of(Tuning tuning) {
    return (tuning.images ? "images " : "buffers ") + std::to_string(tuning.group);
}

}  // namespace

const DeviceBuffer* Probe::zeros(std::size_t count) {
    const std::size_t bytes = count * (precision == Precision::doubles ? 8 : 4);
    return buffers_.emplace_back(context.filled(bytes)).get();
}

const DeviceBuffer* Probe::copy_of(const void* contents, std::size_t bytes, Texels texels) {
    return buffers_.emplace_back(context.pool().make(bytes, texels, contents)).get();
}

Audio Probe::rows_of(i64 frames) const noexcept {
    const SampleType type =
        precision == Precision::doubles ? SampleType::float64 : SampleType::float32;
    return {.row_stride = frames, .frame_stride = 1, .mask = -1, .type = static_cast<i32>(type)};
}

u32 Probe::units() const noexcept {
    return static_cast<u32>(std::min<i64>(context.limits().budget.units, 256));
}

double Probe::seconds(Tuning tuning) const {
    double best = HUGE_VAL;
    for (int tries = 0; tries < 5 && (tries < 2 || best < 5e-3); ++tries) {
        const auto start = Clock::now();
        for (const Launch& launch : launches_)
            context.launch(queue_.get(), launch, precision, tuning);
        check(api().clFinish(queue_.get()), "measuring its kernels");
        best = std::min(best, Seconds{Clock::now() - start}.count());
    }
    return best;
}

Tuning tune(Context& context, const ProgramSpec& program, Precision precision, bool has_images) {
    const Settings& settings = context.settings();
    const Limits& limits = context.limits();
    const auto held = [&](i64 group) { return static_cast<int>(std::min(group, limits.group)); };
    if (program.probe == nullptr)
        return {false, held(settings.group != 0 ? settings.group : Tuning{}.group)};

    const OpenClPath path =
        has_images && precision != Precision::doubles ? settings.options.path : OpenClPath::buffers;
    std::vector<Tuning> choices;
    std::string key = source_of(program, {precision, false}, limits) + program.probe_name;
    for (const bool images : {true, false}) {
        if (path == (images ? OpenClPath::buffers : OpenClPath::images)) continue;
        for (const i64 group :
             settings.group != 0 ? std::vector{settings.group} : std::vector<i64>{64, 128, 256}) {
            choices.push_back({images, held(group)});
            key += name_of(choices.back());
        }
    }
    if (choices.size() == 1) return choices[0];
    const auto kept = std::ranges::find(choices, read_cached(key).value_or(""), name_of);
    if (kept != choices.end()) return *kept;

    Probe probe{context, precision};
    program.probe(probe);
    Tuning best = choices[0];
    double least = HUGE_VAL;
    std::exception_ptr failure;
    for (const Tuning choice : choices) {
        // A driver that refuses one choice may well take another.
        try {
            if (const double seconds = probe.seconds(choice); seconds < least)
                least = seconds, best = choice;
        } catch (const DriverError&) {
            failure = std::current_exception();
        }
    }
    if (least == HUGE_VAL) std::rethrow_exception(failure);
    write_cached(key, name_of(best));
    return best;
}

}  // namespace sincline::detail::opencl
