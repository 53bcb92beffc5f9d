// Shared libraries that may be absent, such as a GPU's driver.
#pragma once

#include <functional>
#include <span>

namespace sincline::detail::os {

/// [any] The files to try, in order.
[[nodiscard]] std::span<const char* const> opencl_loaders() noexcept;

/// [control] Null if it is absent. It stays loaded for the life of the process.
[[nodiscard]] void* load_library(const char* file) noexcept;

/// [control] Calls `load`, and puts back the host's handlers of signals that a library took as it
/// was loaded. LLVM, in an OpenCL driver, would swallow SIGQUIT and SIGUSR1.
void keeping_signal_handlers(const std::function<void()>& load);

/// [control] Null if the library or the symbol is absent.
[[nodiscard]] void* find_symbol(void* library, const char* symbol) noexcept;

template <class Function>
[[nodiscard]] Function* find_function(void* library, const char* symbol) noexcept {
    return reinterpret_cast<Function*>(find_symbol(library, symbol));
}

}  // namespace sincline::detail::os
