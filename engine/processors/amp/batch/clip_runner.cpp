#include "engine/processors/amp/batch/clip_runner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/device/storage.hpp"
#include "engine/processors/amp/kernels.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "engine/run/clips/split.hpp"

namespace sincline::detail::amp {
namespace {

std::int64_t float_bytes(std::int64_t rows, FrameRange frames) {
    return round_up(rows * frames.size() * std::int64_t{sizeof(float)}, 64);
}

FrameRange shifted(FrameRange range, Frames by) {
    return {range.begin + by, range.end + by};
}

/// Rows of floats that follow each other in one allocation.
class Scratch {
public:
    Scratch(std::shared_ptr<Runtime> runtime, std::int64_t bytes, StreamHandle stream)
        : storage_{std::move(runtime), static_cast<std::size_t>(bytes), stream} {}

    ClipSpan take(std::int64_t rows, FrameRange frames) {
        const std::int64_t offset = std::exchange(used_, used_ + float_bytes(rows, frames));
        return {storage_.data() + offset, frames, frames.size()};
    }

private:
    Storage storage_;
    std::int64_t used_ = 0;
};

}  // namespace

std::int64_t ClipRunner::Part::inputs() const noexcept {
    return job.instances * job.amp.network->cpu.inputs();
}

std::int64_t ClipRunner::Part::outputs() const noexcept {
    return job.instances * job.amp.network->cpu.outputs();
}

ClipRunner::ClipRunner(std::shared_ptr<Runtime> worker, HostPipe& pipe,
                       std::shared_ptr<Runtime> player, const Route& route)
    : worker_{std::move(worker)}, pipe_{pipe}, player_{std::move(player)}, route_{route} {}

void ClipRunner::add(ClipJob job, Ratio ratio) {
    FrameRange sounding = job.in.frames;
    if (ratio.up != ratio.down) {
        // A model gives an offset even in silence, so it plays on as far as the filters reach.
        // Resampling has no negative positions, so all move on by whole periods of the ratio.
        const Prototype& filter = Prototype::of(route_.filter.quality, route_.filter.phase);
        const auto reach = static_cast<Frames>(
            std::ceil((filter.lead() + filter.trail()) * std::max(ratio.to_double(), 1.0)));
        const Frames periods = reach / ratio.up + 1;
        sounding = shifted({-reach, ratio.ceil(sounding.end) + reach}, periods * ratio.up);
        job.in.frames = shifted(job.in.frames, periods * ratio.down);
        job.out.frames = shifted(job.out.frames, periods * ratio.down);
    }
    take(cut({job, ratio, sounding}, 0, job.instances, job.out.frames));
}

ClipRunner::Part ClipRunner::cut(Part part, std::int64_t first, std::int64_t instances,
                                 FrameRange output) const {
    const Network& network = *part.job.amp.network;
    const auto needed = [&](Ratio ratio, FrameRange frames, FrameRange bounds) {
        if (!part.resamples()) return frames;
        return within(worker_->clip_kernel<ResampleClipKernel>().input_needed(
                          {ratio.up, ratio.down}, frames, route_.filter),
                      bounds);
    };
    part.played = needed(part.ratio.inverse(), output, part.sounding);
    const Frames begin = network.recurrent ? 0 : part.played.begin - (network.window - 1);
    part.fed = within({begin, part.played.end}, part.sounding);
    ClipJob& job = part.job;
    job.in = job.in.part(first * network.cpu.inputs(), needed(part.ratio, part.fed, job.in.frames));
    job.out = job.out.part(first * network.cpu.outputs(), output);
    job.instances = instances;
    return part;
}

std::int64_t ClipRunner::bytes_for(const Part& part) const {
    const Location here = player_->location();
    std::int64_t bytes = 0;
    if (part.resamples() && route_.input != here)
        bytes += float_bytes(part.inputs(), part.job.in.frames);
    if (part.resamples() || route_.input != here) bytes += float_bytes(part.inputs(), part.fed);
    if (part.resamples() || route_.result != here)
        bytes += float_bytes(part.outputs(), part.played);
    return bytes;
}

void ClipRunner::take(const Part& part) {
    const std::int64_t bytes = bytes_for(part), instances = part.job.instances;
    const FrameRange output = part.job.out.frames;
    if (bytes > route_.wave_bytes && instances > 1) {
        take(cut(part, 0, instances / 2, output));
        return take(cut(part, instances / 2, instances - instances / 2, output));
    }
    if (bytes > route_.wave_bytes && output.size() > 1 && !part.job.amp.network->recurrent) {
        const Frames middle = output.begin + output.size() / 2;
        const Part first = cut(part, 0, 1, {output.begin, middle});
        const Part second = cut(part, 0, 1, {middle, output.end});
        if (bytes_for(first) + bytes_for(second) < bytes + bytes / 2) {
            take(first);
            return take(second);
        }
    }
    if (wave_bytes_ + bytes > route_.wave_bytes) finish();
    wave_.push_back(part);
    wave_bytes_ += bytes;
}

void ClipRunner::carry(const std::vector<detail::ClipJob>& jobs, Location from, Location to) {
    if (jobs.empty()) return;
    const HostPipe::Route route{from != worker_->location(), to != worker_->location(),
                                route_.filter, route_.threads, route_.stream};
    if (route.from_host || route.to_host) return pipe_.run(jobs, route);
    worker_->clip_kernel<ResampleClipKernel>().run(jobs, route.filter, route.threads, route.stream);
}

void ClipRunner::finish() {
    if (wave_.empty()) return;
    const Location here = player_->location();
    Scratch scratch{player_, std::exchange(wave_bytes_, 0), route_.stream};
    std::vector<detail::ClipJob> fetches, ups, deliveries;
    std::vector<ClipJob> amps;
    for (const Part& part : std::exchange(wave_, {})) {
        ClipJob job = part.job;
        const auto [up, down] = part.ratio;
        if (route_.input != here) {
            const ClipSpan fetched = scratch.take(part.inputs(), job.in.frames);
            fetches.push_back({std::exchange(job.in, fetched), fetched, part.inputs(), 1, {}});
        }
        if (part.resamples()) {
            const ClipSpan fed = scratch.take(part.inputs(), part.fed);
            ups.push_back({std::exchange(job.in, fed), fed, part.inputs(), 1, {up, down}});
        }
        if (part.resamples() || route_.result != here) {
            job.out = scratch.take(part.outputs(), part.played);
            deliveries.push_back({job.out, part.job.out, part.outputs(), 1, {down, up}});
        }
        amps.push_back(std::move(job));
    }
    carry(fetches, route_.input, here);
    carry(ups, here, here);
    player_->clip_kernel<AmpClipKernel>().run(amps, route_.threads, route_.stream);
    carry(deliveries, here, route_.result);
}

}  // namespace sincline::detail::amp
