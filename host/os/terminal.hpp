// The terminal, or Windows's console.
#pragma once

#include <optional>
#include <string>

namespace sincline::host::os {

[[nodiscard]] bool is_terminal(int fd) noexcept;

/// 0 if that is not known.
[[nodiscard]] int columns_of(int terminal) noexcept;

/// A new descriptor that reads what is typed at the terminal that this one writes to. Negative if
/// there is none.
[[nodiscard]] int open_keyboard_of(int terminal) noexcept;

/// What has been typed at standard input's terminal, which from then on neither echoes nor waits
/// for a line. It never waits. An arrow comes as the one of ^, v, < and > that looks like it.
[[nodiscard]] std::string take_keys();

/// Leaves the terminal as take_keys() found it. A signal's handler may call it.
void restore_terminal() noexcept;

}  // namespace sincline::host::os
