// Cuts jobs into waves and runs them. On a GPU, what lies on the host travels with its wave, so it
// may outsize the device, and the host packs one wave while the device works on the last.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/convolve/batch/job.hpp"
#include "engine/processors/convolve/batch/wave.hpp"

namespace sincline::detail {

/// For one call. All [control].
class WaveRunner {
public:
    struct Route {
        bool from_host = false;
        bool to_host = false;
        int threads = 1;
        StreamHandle stream = nullptr;
        std::int64_t wave_bytes = 0;  ///< An aim. One output of a large matrix may need more.
    };

    WaveRunner(std::shared_ptr<Runtime> runtime, PinnedPool& pinned, const Route& route)
        : runtime_{std::move(runtime)}, pinned_{pinned}, route_{route} {}

    void add(const ConvolveJob& job);

    /// On return, the host's side is done with.
    void finish();

private:
    /// A row on the host, and where its samples lie among those that travel.
    struct Parcel {
        ClipSpan row;
        std::size_t task = 0;
        std::int64_t offset = 0;
    };
    struct Parcels {
        void add(const ClipSpan& row, std::size_t task);
        void copy(std::byte* packed, bool unpack, int threads) const;

        std::vector<Parcel> rows;
        std::int64_t bytes = 0;
    };
    /// Rows that are the same, over the same blocks, share their spectra.
    using Key = std::tuple<void*, Frames, Frames, Frames, std::ptrdiff_t, SampleType, int, bool>;

    std::int64_t add_spectra(SpectraTask task, bool on_host);
    void add_sum(const ConvolveJob& job, SumTask sum, std::size_t first_path, std::size_t end_path);
    void launch();
    void collect();

    std::shared_ptr<Runtime> runtime_;
    PinnedPool& pinned_;
    Route route_;
    std::optional<Storage> scratch_;

    ConvolveWave wave_;
    std::map<Key, std::int64_t> offsets_;
    std::int64_t sum_bytes_ = 0;
    std::int64_t limit_bytes_ = 0;
    Parcels uploads_, downloads_;

    Parcels coming_back_;
    PinnedPool::Lease returns_;
};

}  // namespace sincline::detail
