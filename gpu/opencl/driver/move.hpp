// Audio from one type and layout to another, which the driver and any processor may need.
#pragma once

#include "gpu/opencl/driver/stream.hpp"

namespace sincline::detail::opencl {

extern const ProgramSpec move_program;
inline constexpr Kernel<MoveTask> move_kernel{move_program, "move"};

/// For each work group.
inline constexpr int moved_frames = 1024;

/// All the frames of `frames` are written, and those outside `heard` are silent.
struct Move {
    Move(const Located& from, FrameRange heard, const Located& to, FrameRange frames, i64 rows)
        : task{.rows = static_cast<u32>(rows),
               .from = from.audio,
               .to = to.audio,
               .heard = span_of(heard),
               .frames = span_of(frames),
               .mixed_rows = 1,
               .gain = 1},
          groups{rows * divide_up(frames.size(), moved_frames)},
          bindings{.w = from.buffer, .x = to.buffer} {}

    void add_to(TaskList<MoveTask>& list) const {
        list.add(task, groups, work_to_load(moved_frames, task.mixed_rows), bindings);
    }

    MoveTask task;
    i64 groups;
    Bindings bindings;
};

}  // namespace sincline::detail::opencl
