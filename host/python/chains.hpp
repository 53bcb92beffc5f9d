// What a Chain or one of its steps holds.
#pragma once

#include <sincline/chain.hpp>

#include <vector>

namespace sincline::python {

/// One chain for all clips, or one for each. A step is a chain of one step.
struct Chains {
    std::vector<ChainSpec> each;

    [[nodiscard]] std::size_t size() const noexcept { return each.size(); }
    [[nodiscard]] const ChainSpec& at(std::size_t clip) const { return each.at(clip); }
};

/// Of Chains, or of any other setting that is given once or for each clip.
template <class Column>
[[nodiscard]] const auto& for_clip(const Column& column, std::size_t clip) {
    return column.at(column.size() == 1 ? 0 : clip);
}

}  // namespace sincline::python
