// Steps a bank, and keeps what each stream has given.
#pragma once

#include <map>

#include "tests/support/runtime.hpp"

namespace sincline::test {

/// A stream's share of a step, whose lengths count so many values each.
template <class T = float>
[[nodiscard]] std::vector<T> row_of(const BankStep& step, StreamId id, int values = 1) {
    const auto row = std::ranges::find(step.ids, id) - step.ids.begin();
    if (row == std::ssize(step.ids) || step.lengths[row] == 0) return {};
    const Array host = step.audio.to_host();
    const T* first = static_cast<const T*>(host.host_data()) + row * host.view().row_stride;
    return {first, first + step.lengths[row] * values};
}

template <class T = float>
struct BankRecorder {
    /// Steps are read only at the end, so each must outlive those after it.
    std::vector<BankStep> steps;

    const BankStep& step(StreamBank& bank, const StepOptions& options = {}) {
        return steps.emplace_back(bank.step(options));
    }

    /// Until no stream has input waiting.
    void drain(StreamBank& bank) {
        while (step(bank).streams_behind > 0) continue;
    }

    /// It also checks that every row is padded with `silence`.
    [[nodiscard]] std::map<StreamId, Audio<T>> outputs(T silence = 0) const {
        std::map<StreamId, Audio<T>> all;
        for (const BankStep& done : steps) {
            if (done.ids.empty()) continue;
            const Audio<T> audio = fetch<T>(done.audio);
            EXPECT_EQ(audio.frames(), std::ranges::max(done.lengths));
            for (int row = 0; row < audio.channels; ++row) {
                const std::vector<T> samples = audio.channel(row).samples;
                const auto end = samples.begin() + done.lengths[row];
                EXPECT_EQ(std::count(end, samples.end(), silence), samples.end() - end);
                std::vector<T>& kept = all[done.ids[row]].samples;
                kept.insert(kept.end(), samples.begin(), end);
            }
        }
        return all;
    }

    /// The same for frames of so many values, and whatever the padding.
    [[nodiscard]] std::map<StreamId, Audio<T>> frames(int values) const {
        std::map<StreamId, Audio<T>> all;
        for (const BankStep& done : steps) {
            for (const StreamId id : done.ids)
                std::ranges::copy(row_of<T>(done, id, values), std::back_inserter(all[id].samples));
        }
        return all;
    }
};

}  // namespace sincline::test
