#include "gpu/opencl/driver/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "engine/core/os/wait.hpp"
#include "engine/processors/amp/program.hpp"
#include "gpu/opencl/driver/disk_cache.hpp"

namespace sincline::detail::opencl {
namespace {

/// A task or two on silence, for up to a millisecond.
class Probe {
public:
    Probe(Context& context, Family family, Numbers numbers) : context_{context}, numbers_{numbers} {
        const auto units = static_cast<u32>(std::min<i64>(context.limits().budget.units, 256));
        const Audio out{.row_stride = 1 << 12,
                        .frame_stride = 1,
                        .mask = -1,
                        .type = numbers == Numbers::doubles};
        if (family == Family::filter) {
            // A block of a few channels.
            add(FilterTask{.channels = 8,
                           .outputs = 128,
                           .width = 128,
                           .out = out,
                           .rows = {0, 1, 2, 3},
                           .ring_stride = 512,
                           .ring_mask = 511,
                           .row_stride = 208,
                           .taps = 192,
                           .up = 160,
                           .down = 147,
                           .period = 160,
                           .ticks = -1},
                1, {.a = reals(4096), .b = reals(160 * 208), .w = reals(8 << 12)});
        } else if (family == Family::clips) {
            // From 44.1 to 48 kHz.
            const u32 bundles = 2 * units, periods = 25, frames = periods * 147 + 200;
            add(ProductTask{.periods = periods,
                            .columns = {0, frames, 2, 8 * bundles, 8 * bundles, 2},
                            .out = out,
                            .frames = {0, periods * 160},
                            .period = 160,
                            .period_inputs = 147,
                            .octets = 20,
                            .window = 200},
                2 * bundles,
                {.a = reals(8 * bundles * frames),
                 .b = reals(160 * 200),
                 .w = reals(8 * bundles << 12)});
        } else if (family == Family::convolve) {
            // 64 terms for each piece.
            const u32 pieces = 4 * units;
            std::array<u32, 256> lists{0, 64};
            for (u32 term = 0; term < 64; ++term)
                lists[2 + 3 * term + 1] = lists[2 + 3 * term + 2] = term;
            add(MultiplyTask{.paths = {.terms = 2, .indices = 64},
                             .sums = pieces << 12,
                             .inputs = 1,
                             .outputs = 1,
                             .slots = 64,
                             .ages = 64,
                             .size = 32 * pieces},
                pieces,
                {.b = reals(pieces << 12),
                 .w = copy_of(lists),
                 .x = reals((pieces << 12) + 64 * pieces)});
            // The sums hardly mind the size of a group, but the transforms do.
            const u32 size = 4096;
            add(ForwardTask{.size = size,
                            .in = out,
                            .heard = {0, pieces * size},
                            .bins = {0, 32, size},
                            .slot_floats = 2 * size,
                            .rows = 1,
                            .slots = pieces},
                pieces,
                {.a = context.turn_table(),
                 .w = reals(pieces * size),
                 .x = reals(2 * pieces * size)});
        } else {
            // A layer as wide as the standard model's, 20 times.
            struct Network {
                Header header{.input = {0, 1, 63, 1}, .output = {0, 1, 63, 1}, .steps = 20};
                Step steps[20]{};
                float weights[2048]{};
            } network;
            for (Step& step : network.steps) {
                step = {.in = {64, 16, 127, 16},
                        .out = {64 + 2048, 16, 63, 16},
                        .kind = static_cast<u8>(amp::OpKind::conv),
                        .taps = 3,
                        .dilation = 8,
                        .weights = offsetof(Network, weights) / 4};
            }
            const Texels texels = numbers == Numbers::halves ? Texels::halves : Texels::floats;
            // As many groups as a batch has, since a large one is quick only with a unit to itself.
            const u32 groups = units * (context.limits().is_gpu ? 8 : 1);
            add(AmpTask{.out = out,
                        .run = {0, 64},
                        .output = {0, 64},
                        .state_stride = 4096,
                        .inputs = 1,
                        .outputs = 1},
                groups,
                {.b = copy_of(std::array<float, 4096>{}, texels),
                 .x = reals(groups << 12),
                 .y = copy_of(network),
                 .z = reals(groups << 12)});
        }
    }

    /// The best of a few tries. The first also compiles.
    [[nodiscard]] double seconds(Tuning tuning) const {
        double best = HUGE_VAL;
        for (int tries = 0; tries < 5 && (tries < 2 || best < 5e-3); ++tries) {
            const auto start = Clock::now();
            for (const Launch& launch : launches_)
                context_.launch(queue_.get(), launch, numbers_, tuning);
            check(api().clFinish(queue_.get()), "measuring its kernels");
            best = std::min(best, Seconds{Clock::now() - start}.count());
        }
        return best;
    }

private:
    template <class Task>
    void add(const Task& task, i64 groups, const Bindings& bindings) {
        tasks_.push_back(std::make_shared<Task>(task));
        launches_.push_back({kernel_of<Task>, bindings, tasks_.back().get(), nullptr, 1, groups});
    }

    const Block* reals(std::size_t count) {
        const std::size_t bytes = count * (numbers_ == Numbers::doubles ? 8 : 4);
        return blocks_.emplace_back(context_.filled(bytes)).get();
    }

    template <class T>
    const Block* copy_of(const T& contents, Texels texels = Texels::none) {
        return blocks_.emplace_back(context_.pool().make(sizeof contents, texels, &contents)).get();
    }

    Context& context_;
    Numbers numbers_;
    std::shared_ptr<_cl_command_queue> queue_ = context_.lend_queue();
    std::vector<std::shared_ptr<Block>> blocks_;
    std::vector<std::shared_ptr<void>> tasks_;
    std::vector<Launch> launches_;
};

std::string name_of(Tuning tuning) {
    return (tuning.images ? "images " : "buffers ") + std::to_string(tuning.group);
}

}  // namespace

Tuning tune(Context& context, Family family, Numbers numbers, bool has_images) {
    const Settings& settings = context.settings();
    const Limits& limits = context.limits();
    const auto held = [&](i64 group) { return static_cast<int>(std::min(group, limits.group)); };
    if (family == Family::move) return {false, held(settings.group != 0 ? settings.group : 64)};

    const OpenClPath path =
        has_images && numbers != Numbers::doubles ? settings.options.path : OpenClPath::buffers;
    std::vector<Tuning> choices;
    std::string key = source_of({family, numbers, false}, limits);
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

    const Probe probe{context, family, numbers};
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
