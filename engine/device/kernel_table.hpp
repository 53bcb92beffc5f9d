// How a back end says what it can run, without the interfaces naming any processor.
#pragma once

#include <sincline/backend.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace sincline::detail {

/// Each processor defines one, and is known by its address.
struct Kind {
    const char* name;  ///< For messages, such as "a resampler".
};

/// A kind's kernels for clips, or for banks, on one device. Whoever calls them declares the calls
/// in a class derived from this.
class BatchKernel {
public:
    BatchKernel() = default;
    BatchKernel(const BatchKernel&) = delete;
    BatchKernel& operator=(const BatchKernel&) = delete;
    virtual ~BatchKernel() = default;
};

/// A line of a back end's kernels.cpp. What is left out, it cannot run. The table is explicit,
/// since static constructors vanish from static libraries.
template <class Live, class BackendRuntime>
struct KernelRow {
    using MakeBatch = std::unique_ptr<BatchKernel>(BackendRuntime&);

    const Kind* kind = nullptr;
    Live* live = nullptr;
    MakeBatch* clips = nullptr;
    MakeBatch* bank = nullptr;
};

template <class Row>
[[nodiscard]] const Row* find_row(std::span<const Row> table, const Kind& kind) noexcept {
    const auto row = std::ranges::find(table, &kind, &Row::kind);
    return row == table.end() ? nullptr : &*row;
}

/// One device's kernels for clips and banks.
class BatchKernels {
public:
    struct Entry {
        const Kind* kind = nullptr;
        std::unique_ptr<BatchKernel> clips, bank;
    };

    /// [control]
    template <class Row, class BackendRuntime>
    void make(std::span<const Row> table, BackendRuntime& runtime) {
        entries_.reserve(table.size());
        for (const Row& row : table) {
            Entry& entry = entries_.emplace_back();
            entry.kind = row.kind;
            if (row.clips != nullptr) entry.clips = row.clips(runtime);
            if (row.bank != nullptr) entry.bank = row.bank(runtime);
        }
    }

    /// [any] Null if the table has no such row.
    [[nodiscard]] const Entry* find(const Kind& kind) const noexcept {
        return find_row<Entry>(entries_, kind);
    }

private:
    std::vector<Entry> entries_;
};

/// [any] Whether that back end's table has a live kernel for it. Every plan runs on the CPU.
[[nodiscard]] bool has_live_kernel(Backend backend, const Kind& kind) noexcept;

// Each GPU back end defines its own. One that is not built claims all, and fails to open instead.
[[nodiscard]] bool cuda_has_live_kernel(const Kind& kind) noexcept;
[[nodiscard]] bool opencl_has_live_kernel(const Kind& kind) noexcept;

/// [control] Throws BackendError if there is a reason why that back end cannot run something.
void require_support(Backend backend, const char* unsupported);

}  // namespace sincline::detail
