// Chooses between images and buffers, and a size of work group, by timing typical work.
#pragma once

#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// A task or two on silence, for about a millisecond. It owns their memory. All [control].
class Probe {
public:
    Probe(Context& of, Precision in) : context{of}, precision{in} {}

    template <class Task>
    void add(const Kernel<Task>& kernel, const Task& task, i64 groups, const Bindings& bindings) {
        tasks_.push_back(std::make_shared<Task>(task));
        launches_.push_back({&kernel, bindings, tasks_.back().get(), nullptr, 1, groups});
    }

    /// So many floats, or doubles at that precision.
    [[nodiscard]] const DeviceBuffer* zeros(std::size_t count);
    [[nodiscard]] const DeviceBuffer* copy_of(const void* contents, std::size_t bytes,
                                              Texels texels = Texels::none);

    /// Planar audio in zeros(), with so many frames to a row.
    [[nodiscard]] Audio rows_of(i64 frames) const noexcept;

    /// The device's compute units, up to a number that keeps the memory small.
    [[nodiscard]] u32 units() const noexcept;

    /// The best of a few tries. The first also compiles.
    [[nodiscard]] double seconds(Tuning tuning) const;

    Context& context;
    const Precision precision;

private:
    std::shared_ptr<_cl_command_queue> queue_ = context.lend_queue();
    std::vector<std::shared_ptr<DeviceBuffer>> buffers_;
    std::vector<std::shared_ptr<void>> tasks_;
    std::vector<Launch> launches_;
};

/// [control] The answer is kept on disk. No result depends on it, but only the speed.
[[nodiscard]] Tuning tune(Context& context, const ProgramSpec& program, Precision precision,
                          bool has_images);

}  // namespace sincline::detail::opencl
