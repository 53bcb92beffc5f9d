#include "gpu/opencl/resample/clips.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "engine/processors/resample/kernels.hpp"
#include "gpu/opencl/driver/move.hpp"
#include "gpu/opencl/resample/programs.hpp"

namespace sincline::detail::opencl {
namespace {

/// How a job lies in scratch memory.
struct Spread {
    Spread(const ClipJob& job, ClipFilter filter) : method{job.ratio, filter} {
        const FrameRange output = job.out.frames;
        i64 segments = 1;
        if (method.period == 0) {
            const FrameRange input = method.input_needed(output);
            first_frame = input.begin;
            frames = input.size();
        } else {
            // Just enough segments to fill every column, since each repeats a window of input.
            const i64 first = output.begin / method.period,
                      all = divide_up(output.end, method.period) - first;
            periods = divide_up(all, 8 / std::gcd(job.rows, i64{8}));
            segments = divide_up(all, periods);
            texels = 2;
            first_output = first * method.period;
            first_frame = first * method.period_inputs + 1 - method.behind;
            frames = periods * method.period_inputs + method.window;
        }
        columns = job.rows * segments;
        bundles = divide_up(columns, 4 * texels);
    }

    [[nodiscard]] i64 all_texels() const noexcept { return bundles * frames * texels; }
    [[nodiscard]] i64 bytes() const noexcept {
        return 4 * all_texels() * static_cast<i64>(sample_bytes(method.type));
    }

    ClipMethod method;
    i64 first_frame = 0, frames = 0, first_output = 0, periods = 0;
    i64 texels = 1, columns = 0, bundles = 0;
};

class Wave {
public:
    Wave(const Stream& stream, ClipTables& tables, ClipFilter filter)
        : budget{std::min({stream.context.pool().tile_bytes(),
                           stream.context.limits().memory_bytes / 32, i64{1} << 28})},
          stream_{stream},
          tables_{tables},
          filter_{filter} {}

    /// Scratch memory, and a little for each row and output, which keeps a launch within 32 bits.
    [[nodiscard]] i64 cost(const ClipJob& job) const {
        const i64 items = job.rows * (job.out.frames.size() / 4 + 128);
        return items + (job.ratio == Fraction{} ? 0 : Spread{job, filter_}.bytes());
    }

    void add(const ClipJob& job) {
        const i64 more = cost(job);
        if (cost_ + more > budget) launch();
        cost_ += more;
        if (job.ratio != Fraction{}) {
            const Spread& spread = jobs_.emplace_back(job, Spread{job, filter_}).second;
            // The tables of a wave must all be there at once.
            if (ratios_.emplace(spread.method.period, spread.method.period_inputs).second)
                cost_ += 8 * spread.method.period * spread.method.window;
            return;
        }
        Move move{locate(job.in, job.rows * job.mixed_rows), job.in.frames,
                  locate(job.out, job.rows), job.out.frames, job.rows};
        move.task.mixed_rows = job.mixed_rows;
        move.add_to(moves_);
    }

    void launch() {
        moves_.launch(stream_,
                      stream_.context.limits().doubles ? Precision::doubles : Precision::floats);
        if (!jobs_.empty()) filter_jobs();
        jobs_.clear();
        ratios_.clear();
        cost_ = 0;
    }

    const i64 budget;

private:
    void filter_jobs() {
        i64 bytes = 0;
        for (const auto& [job, spread] : jobs_) bytes += spread.bytes();
        const auto scratch = stream_.scratch(bytes);
        std::set<std::shared_ptr<DeviceBuffer>> tables;
        i64 next = 0;
        for (const auto& [job, spread] : jobs_) {
            const DeviceBuffer* table =
                tables.insert(tables_.find(stream_.context, spread.method)).first->get();
            add_tasks(job, spread, std::exchange(next, next + spread.all_texels()), *scratch,
                      *table);
        }
        const Precision precision = precision_of(jobs_[0].second.method.type);
        spreads_.launch(stream_, precision);
        products_.launch(stream_, precision);
        long_products_.launch(stream_, precision);
        interpolations_.launch(stream_, precision);
        stream_.context.pool().hold({tables.begin(), tables.end()}, stream_.queue);
    }

    void add_tasks(const ClipJob& job, const Spread& spread, i64 first_texel,
                   const DeviceBuffer& scratch, const DeviceBuffer& table) {
        const ClipMethod& method = spread.method;
        const Located in = locate(job.in, job.rows * job.mixed_rows),
                      out = locate(job.out, job.rows);
        const auto narrow = [](i64 value) { return static_cast<u32>(value); };
        const auto columns = [&](i64 tiles) {
            return Columns{narrow(first_texel), narrow(spread.frames),  narrow(spread.texels),
                           narrow(job.rows),    narrow(spread.columns), narrow(tiles)};
        };
        i64 tiles = divide_up(spread.frames * spread.texels, spread_texels);
        spreads_.add({0, narrow(job.mixed_rows), columns(tiles), in.audio, span_of(job.in.frames),
                      spread.first_frame, spread.periods * method.period_inputs},
                     spread.bundles * tiles, work_to_load(4 * spread_texels, job.mixed_rows),
                     {.w = in.buffer, .x = &scratch});

        const Bindings bindings{.a = &scratch, .b = &table, .w = out.buffer};
        const Span frames = span_of(job.out.frames);
        if (method.period != 0) {
            tiles = divide_up(spread.periods * method.octets, tile_items);
            const ProductTask task{.periods = narrow(spread.periods),
                                   .columns = columns(tiles),
                                   .out = out.audio,
                                   .frames = frames,
                                   .first_output = spread.first_output,
                                   .period = narrow(method.period),
                                   .period_inputs = narrow(method.period_inputs),
                                   .octets = narrow(method.octets),
                                   .window = narrow(method.window)};
            const i64 work = work_to_sum(8 * 8 * method.window, method.type);
            if (method.in_runs())
                return long_products_.add(task, spread.bundles * tiles, work, bindings);
            return products_.add(task, spread.bundles * tiles, work, bindings);
        }
        const auto in_cubics = [&](double time) {
            return std::llround(std::ldexp(time * method.density(), cubic_bits));
        };
        tiles = divide_up(job.out.frames.size(), tile_items);
        interpolations_.add(
            {.taps = narrow(method.taps),
             .columns = columns(tiles),
             .out = out.audio,
             .frames = frames,
             .first_part = method.step.times(frames.begin).part(),
             .step_whole = static_cast<u64>(method.step.whole()),
             .step_part = method.step.part(),
             .origin = in_cubics(method.prototype.trail() -
                                 static_cast<double>(method.behind - 1) * method.scale),
             .unit = in_cubics(method.scale),
             .cubics = narrow(method.cubics()),
             .density = narrow(method.density())},
            spread.bundles * tiles, work_to_sum(16 * method.taps, method.type), bindings);
    }

    const Stream& stream_;
    ClipTables& tables_;
    ClipFilter filter_;
    i64 cost_ = 0;
    std::vector<std::pair<ClipJob, Spread>> jobs_;
    std::set<std::pair<i64, i64>> ratios_;
    TaskList<MoveTask> moves_{move_kernel};
    TaskList<SpreadTask> spreads_{spread_kernel};
    TaskList<ProductTask> products_{product_kernel};
    TaskList<ProductTask> long_products_{long_product_kernel};
    TaskList<InterpolateTask> interpolations_{interpolate_kernel};
};

}  // namespace

void resample(const Stream& stream, const Runtime& runtime, ClipTables& tables,
              std::span<const ClipJob> jobs, ClipFilter filter) {
    Wave wave{stream, tables, filter};
    const auto cost = [&](const ClipJob& job) { return wave.cost(job); };
    for (const ClipJob& job : jobs)
        split(job, runtime, filter, wave.budget, cost,
              [&](const ClipJob& part) { wave.add(part); });
    wave.launch();
}

}  // namespace sincline::detail::opencl
