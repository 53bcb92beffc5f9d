// Fixtures that run a test of batches or banks on every back end, and skip those that are absent.
#pragma once

#include <gtest/gtest.h>
#include <sincline/batch.hpp>
#include <sincline/stream_bank.hpp>

#include <list>
#include <memory>
#include <string>

#include "engine/device/storage.hpp"
#include "tests/support/audio.hpp"

namespace sincline::test {

template <class T>
[[nodiscard]] ArrayView view_of(const Audio<T>& audio, SampleType type) {
    return {audio.samples.data(), type, audio.channels, audio.frames(), 1, audio.channels};
}

template <class T>
[[nodiscard]] ArrayView view_of(const Audio<T>& audio) {
    return view_of(audio, sizeof(T) == sizeof(float) ? SampleType::float32 : SampleType::float64);
}

/// Its samples as they are stored, from wherever it lies.
template <class T>
[[nodiscard]] Audio<T> fetch(const Array& array) {
    const Array host = array.to_host();
    const ArrayView& view = host.view();
    if (sample_bytes(view.type) != sizeof(T)) throw std::logic_error{"fetched as the wrong type"};
    Audio<T> audio{static_cast<int>(view.rows), view.frames};
    for (int row = 0; row < view.rows; ++row) {
        for (Frames f = 0; f < view.frames; ++f) {
            audio.at(f, row) =
                static_cast<const T*>(view.data)[row * view.row_stride + f * view.frame_stride];
        }
    }
    return audio;
}

/// The parameter is "cpu", "deferred", "cuda", "cuda_as_oldest", "opencl_images" or
/// "opencl_buffers".
class OnRuntime : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override;

    [[nodiscard]] Location place() const { return runtime_->location(); }
    [[nodiscard]] BatchResampler resampler(const BatchConfig& config = {}) const;
    [[nodiscard]] StreamBank bank(const BankConfig& config) const;

    /// OpenCL runs no chain in a bank.
    [[nodiscard]] bool runs_bank_chains() const { return place().backend != Backend::opencl; }

    /// A copy where the back end works, for as long as the test runs.
    [[nodiscard]] void* upload(const void* data, std::size_t bytes);

    template <class T>
    [[nodiscard]] ArrayView placed(const Audio<T>& audio) {
        ArrayView view = view_of(audio);
        view.data = upload(audio.samples.data(), audio.samples.size() * sizeof(T));
        view.location = place();
        return view;
    }

    std::shared_ptr<detail::Runtime> runtime_;

private:
    std::list<detail::Storage> uploads_;
};

/// Each set of kernels: the CPU's, the tensor cores', those of older cards, and OpenCL's.
class EveryClipKernel : public OnRuntime {};

/// Each way of holding memory: the CPU, the stand-in for a GPU, CUDA and OpenCL.
class EveryRuntime : public OnRuntime {};

}  // namespace sincline::test
