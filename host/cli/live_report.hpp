// A live run in words and in JSON.
#pragma once

#include "host/live/live_run.hpp"

namespace sincline::host {

/// The devices and their rates.
[[nodiscard]] std::string describe_path(const LiveState& state, const LiveOptions& options);

/// What matters most comes first, since a narrow terminal cuts it.
[[nodiscard]] std::string status_line(const LiveState& state);

[[nodiscard]] std::string summary(const LiveState& state);

[[nodiscard]] std::string dropout_advice(const LiveState& state);

/// `failure` is empty if all went well.
[[nodiscard]] std::string totals_json(const LiveState& state, const LiveOptions& options,
                                      const std::string& failure);

}  // namespace sincline::host
