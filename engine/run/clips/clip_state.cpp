#include "engine/run/clips/clip_state.hpp"

#include <cstring>

namespace sincline::detail {
namespace {

void write_start(const ClipStage& stage, const StageCheckpoint* saved, std::byte* to,
                 std::size_t bytes) {
    if (saved != nullptr) {
        std::memcpy(to, saved->bytes.data(), bytes);
        return;
    }
    const std::size_t stride = stage.state_stride();
    std::memset(to, 0, stride);
    stage.write_initial_state(to);
    for (std::size_t at = stride; at < bytes; at += stride) std::memcpy(to + at, to, stride);
}

}  // namespace

std::int64_t ClipState::bytes_for(const ClipRanges& ranges, std::int64_t rows) {
    std::int64_t bytes = 0;
    for (const ClipRanges::Stage& stage : ranges.stages()) {
        bytes += 2 * ranges.instances(stage, rows) *
                 static_cast<std::int64_t>(stage.stage->state_stride());
    }
    return bytes;
}

ClipState::ClipState(const ClipRanges& ranges, std::int64_t rows, const BatchCall& call) {
    const ChainCheckpoint* const from = ranges.clip().from;
    for (const ClipRanges::Stage& stage : ranges.stages()) {
        Memory& memory = stages_.emplace_back();
        if (!stage.has_state()) continue;
        const StageCheckpoint* const saved = from ? &from->stages[storage_.size()] : nullptr;
        const ClipContext context = call.context(!stage.runtime->is_host());
        const std::size_t bytes = ranges.instances(stage, rows) * stage.stage->state_stride();
        std::byte* const data =
            storage_.emplace_back(context.runtime, 2 * bytes, call.stream).data();
        memory = {data, data + bytes, bytes};
        if (saved == nullptr && stage.traits().starts_itself) continue;
        if (stage.runtime->is_host()) {
            write_start(*stage.stage, saved, data, bytes);
            continue;
        }
        const PinnedPool::Lease staged = context.pinned.lease(bytes);
        write_start(*stage.stage, saved, staged.data(), bytes);
        staged.upload(data, bytes, call.stream);
    }
}

ChainCheckpoint ClipState::checkpoint(const ClipRanges& ranges, const BatchCall& call) const {
    ChainCheckpoint result{ranges.whole().end, {}};
    for (std::size_t i = 0; i < stages_.size(); ++i) {
        const ClipRanges::Stage& stage = ranges.stages()[i];
        if (!stage.has_state()) continue;
        const std::size_t bytes = stages_[i].bytes;
        const std::byte* data = stages_[i].kept;
        PinnedPool::Lease staged;
        if (!stage.runtime->is_host()) {
            staged = call.device.pinned.lease(bytes);
            staged.download(data, bytes, call.stream);
            staged.wait();
            data = staged.data();
        }
        result.stages.push_back({stage.checkpoint, HostMemory{bytes}});
        std::memcpy(result.stages.back().bytes.data(), data, bytes);
    }
    return result;
}

}  // namespace sincline::detail
