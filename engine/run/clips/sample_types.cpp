#include <sincline/sample_types.hpp>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline {
namespace {

/// Checks both sides, and calls work(samples, channel) for each channel of the floats.
template <class View, class Work>
Status for_each_plane(View floats, const detail::ClipSpan& stored, Work work) noexcept {
    const Status status = detail::check_views(floats, {}, floats.channels());
    if (status != Status::ok || floats.frames() == 0) return status;
    if (floats.frame_stride() != 1 || stored.data == nullptr || stored.type > SampleType::alaw) {
        return Status::invalid_view;
    }
    const detail::FloatScope float_scope;
    for (int c = 0; c < floats.channels(); ++c) {
        floats.type() == SampleType::float32 ? work(floats.template channel<float>(c), c)
                                             : work(floats.template channel<double>(c), c);
    }
    return Status::ok;
}

}  // namespace

Status decode_samples(const ArrayView& from, AudioView to) noexcept {
    if (from.location.backend != Backend::cpu) return Status::invalid_view;
    if (from.rows < 1 || (to.channels() != from.rows && to.channels() != 1)) {
        return Status::wrong_channels;
    }
    if (from.frames < to.frames()) return Status::input_too_small;
    detail::ClipJob job;
    job.in = {const_cast<void*>(from.data),
              {0, to.frames()},
              from.row_stride,
              from.frame_stride,
              from.type};
    job.mixed_rows = from.rows / to.channels();
    return for_each_plane(to, job.in, [&](auto* samples, int row) {
        detail::read_row(job, row, job.in.frames, samples);
    });
}

Status encode_samples(ConstAudioView from, void* to, SampleType type, std::ptrdiff_t row_stride,
                      std::ptrdiff_t frame_stride) noexcept {
    const detail::ClipSpan out{to, {0, from.frames()}, row_stride, frame_stride, type};
    return for_each_plane(from, out, [&](const auto* samples, int row) {
        detail::write_row(samples, out, row, out.frames);
    });
}

}  // namespace sincline
