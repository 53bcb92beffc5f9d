// Text for people: every message is one line, whatever bytes a file's name holds.
// Any thread may report.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace sincline::host {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

/// Runs a program's body, and turns an exception into one line and a failing exit status.
[[nodiscard]] int run_program(const char* program, const std::function<int()>& body) noexcept;

/// Makes the program end without running static destructors, since threads that cannot be stopped
/// may still use what those free. The exit status is kept.
void skip_cleanup_at_exit() noexcept;

/// Writes to standard output. Throws FileError.
void print(std::string_view text);

/// Writes "program: message" to standard error.
void report(std::string_view message);

/// Writes "program: warning: message" to standard error.
void warn(std::string_view message);

/// Draws one line on standard error, over the one before. Empty text or a report() wipes it.
void show_status(std::string_view text);

[[nodiscard]] bool reports_to_terminal();

/// Whether someone at the terminal answers yes. Nothing if there is nobody to ask, as in a script:
/// standard error must be a terminal, and so must standard input, unless that brings audio.
[[nodiscard]] std::optional<bool> ask(std::string_view question, bool input_is_audio);

/// `text`, with control characters and broken UTF-8 spelled as \xNN.
[[nodiscard]] std::string printable(std::string_view text);

/// `text` if it is UTF-8, and otherwise what it says in Latin-1.
[[nodiscard]] std::string as_utf8(std::string_view text);

/// Such as "2.50".
[[nodiscard]] std::string decimal(double value, int places);

/// Such as "1 frame" or "2 frames".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

}  // namespace sincline::host
