// What each POSIX system does in a way of its own.
#pragma once

#include <thread>

namespace sincline::detail::os {

void name_thread(std::thread& thread, const char* name) noexcept;

}  // namespace sincline::detail::os
