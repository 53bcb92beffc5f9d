// Keys as they are pressed, from standard input, while the program has the terminal.
#pragma once

#include <string>

namespace sincline::host {

class Keyboard {
public:
    Keyboard() = default;
    ~Keyboard() { restore(); }
    Keyboard(const Keyboard&) = delete;
    Keyboard& operator=(const Keyboard&) = delete;

    /// Leaves the terminal as it was. A signal's handler may call it.
    static void restore() noexcept;

    /// Whether someone could press a key, and see what it does.
    [[nodiscard]] static bool is_present();

    /// It never waits. An arrow comes as the one of ^, v, < and > that looks like it.
    [[nodiscard]] std::string take();

private:
    bool in_sequence_ = false;
};

}  // namespace sincline::host
