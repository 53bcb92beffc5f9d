// The drafts that have a name, and so would outlast a program that a signal ends.
#pragma once

namespace sincline::host::os {

/// For a signal's handler, which must then end the program.
void remove_named_drafts() noexcept;

}  // namespace sincline::host::os
