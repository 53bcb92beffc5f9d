#include "host/os/terminal.hpp"

#include "host/os/files.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string_view>

namespace sincline::host::os {
namespace {

/// A job in the background is stopped if it reads or sets its terminal.
bool has_terminal() {
    const pid_t owner = tcgetpgrp(STDIN_FILENO);
    return owner < 0 || owner == getpgrp();
}

termios mode_before;
constinit std::atomic<bool> is_changed = false;

}  // namespace

void restore_terminal() noexcept {
    if (is_changed && has_terminal()) tcsetattr(STDIN_FILENO, TCSANOW, &mode_before);
}

bool is_terminal(int fd) noexcept {
    return isatty(fd) != 0;
}

int columns_of(int terminal) noexcept {
    winsize size{};
    return ioctl(terminal, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

int open_keyboard_of(int terminal) noexcept {
    return (fcntl(terminal, F_GETFL) & O_ACCMODE) == O_WRONLY ? -1 : duplicate(terminal);
}

std::string take_keys() {
    termios mode{};
    if (!has_terminal() || tcgetattr(STDIN_FILENO, &mode) != 0) return "";
    // Each time, since a shell sets its own while the program is suspended.
    if ((mode.c_lflag & ICANON) != 0 || mode.c_cc[VMIN] != 0) {
        if (!is_changed) mode_before = mode;
        is_changed = true;
        mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
        mode.c_cc[VMIN] = mode.c_cc[VTIME] = 0;
        if (tcsetattr(STDIN_FILENO, TCSANOW, &mode) != 0) return "";
    }
    static constinit bool in_sequence = false;
    std::array<char, 64> bytes{};
    const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count <= 0) in_sequence = false;  // That was the Escape key itself.
    std::string keys;
    for (ssize_t i = 0; i < count; ++i) {
        const char byte = bytes[i];
        if (!in_sequence) {
            in_sequence = byte == '\x1b';
            if (!in_sequence) keys += byte;
        } else if (byte >= '@' && byte != '[' && byte != 'O') {
            in_sequence = false;
            if (byte >= 'A' && byte <= 'D') keys += std::string_view{"^v><"}[byte - 'A'];
        }
    }
    return keys;
}

}  // namespace sincline::host::os
