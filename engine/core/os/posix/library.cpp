#include "engine/core/os/library.hpp"

#include <dlfcn.h>

namespace sincline::detail::os {

void* load_library(const char* file) noexcept {
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

void* find_symbol(void* library, const char* symbol) noexcept {
    return library != nullptr ? dlsym(library, symbol) : nullptr;
}

}  // namespace sincline::detail::os
