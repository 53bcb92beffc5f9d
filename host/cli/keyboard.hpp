// Keys as they are pressed, from standard input, while the program has the terminal.
#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace sincline::host {

class Keyboard {
public:
    Keyboard() = default;

    /// Leaves the terminal as it was.
    ~Keyboard();
    Keyboard(const Keyboard&) = delete;
    Keyboard& operator=(const Keyboard&) = delete;

    /// Whether someone could press a key, and see what it does.
    [[nodiscard]] static bool is_present();

    /// It never waits. An arrow comes as the one of ^, v, < and > that looks like it.
    [[nodiscard]] std::string take();

private:
    std::optional<termios> before_;
    bool in_sequence_ = false;
};

}  // namespace sincline::host
