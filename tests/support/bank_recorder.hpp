// Steps a bank, and keeps what each stream has given.
#pragma once

#include <map>

#include "tests/support/runtime.hpp"

namespace sincline::test {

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
};

}  // namespace sincline::test
