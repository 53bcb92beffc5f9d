// Closing a device waits for its work, and letting go of a result must not. So a result that is the
// device's last user leaves it here, and a later call closes it once the work is over.
#pragma once

#include <memory>

#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// [control] Keeps it open until the fence has passed.
void defer_close(std::shared_ptr<Runtime> runtime, FencePointer last_work);

/// [control] Lets go of those whose work is over, and of one that has a user again.
void close_deferred(const Runtime& in_use);

}  // namespace sincline::detail
