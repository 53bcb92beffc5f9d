// What the tests ask of the system.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace sincline::test {

void set_environment(const char* name, const std::string& value);

/// In the system's folder for such things, and this process's own.
[[nodiscard]] std::filesystem::path temporary_path(const std::string& name);

/// As a driver might.
[[noreturn]] void end_thread();

/// Those in use. 0 but with glibc's own heap.
[[nodiscard]] std::size_t heap_bytes();

extern const bool can_fork;

/// Whether it returns true in the child of a fork(), within a minute.
[[nodiscard]] bool holds_in_child(const std::function<bool()>& work);

}  // namespace sincline::test
