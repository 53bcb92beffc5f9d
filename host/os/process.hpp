// This program, and its surroundings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace sincline::host::os {

// These are for a program of our own, and never for a plugin.

/// Makes the standard streams binary and safe to use, turns a closed pipe into an error of the
/// write that meets it, and has drafts removed if a signal ends the program.
void prepare_process();

/// Raises the limits that work on a whole folder would meet.
void prepare_for_many_files();

/// The first Ctrl-C or request to end calls this, in a signal's handler or on another thread. The
/// second ends the program.
void on_stop_request(void (*handler)());

// These are for either.

/// 0 or less if that is not known.
[[nodiscard]] std::int64_t physical_memory_bytes() noexcept;

/// Empty if it is not set.
[[nodiscard]] std::string environment(const char* name);

/// Where this user's programs keep their settings. It may be empty.
[[nodiscard]] std::filesystem::path settings_folder();

/// As pthread_atfork(), where there are forks.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

/// A shared library, which stays loaded. Windows has it beside the program or the plugin.
class Library {
public:
    /// As "sndfile" and 1, for libsndfile.so.1. A lazy one loads sooner, but looks up its own
    /// symbols at their first use, which an audio thread must not.
    Library(const std::string& name, int version, bool is_lazy = false);

    /// Null if the library or the symbol is absent.
    [[nodiscard]] void* find(const char* symbol) const noexcept;

    /// Why it is absent, or empty.
    [[nodiscard]] const std::string& failure() const noexcept { return failure_; }
    [[nodiscard]] const std::string& file() const noexcept { return file_; }

private:
    std::string file_, failure_;
    void* handle_ = nullptr;
};

}  // namespace sincline::host::os
