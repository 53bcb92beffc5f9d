#include "host/os/terminal.hpp"

#include "host/os/files.hpp"
#include "host/os/windows/handles.hpp"

namespace sincline::host::os {

bool is_terminal(int fd) noexcept {
    DWORD mode = 0;
    return GetFileType(handle_of(fd)) == FILE_TYPE_CHAR &&
           GetConsoleMode(handle_of(fd), &mode) != 0;
}

int columns_of(int terminal) noexcept {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    return GetConsoleScreenBufferInfo(handle_of(terminal), &screen) != 0 ? screen.dwSize.X : 0;
}

int open_keyboard_of(int /*terminal*/) noexcept {
    return descriptor_of(CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0,
                                     nullptr));
}

/// A console's events can be read in any mode, so there is nothing to restore.
std::string take_keys() {
    std::string keys;
    HANDLE console = handle_of(standard_input);
    INPUT_RECORD event{};
    for (DWORD count = 0; GetNumberOfConsoleInputEvents(console, &count) != 0 && count > 0 &&
                          ReadConsoleInputW(console, &event, 1, &count) != 0;) {
        const KEY_EVENT_RECORD& key = event.Event.KeyEvent;
        if (event.EventType != KEY_EVENT || key.bKeyDown == 0) continue;
        if (key.wVirtualKeyCode >= VK_LEFT && key.wVirtualKeyCode <= VK_DOWN) {
            keys += std::string_view{"<^>v"}[key.wVirtualKeyCode - VK_LEFT];
        } else if (key.uChar.UnicodeChar > 0 && key.uChar.UnicodeChar < 0x80) {
            keys += static_cast<char>(key.uChar.UnicodeChar);
        }
    }
    return keys;
}

void restore_terminal() noexcept {}

}  // namespace sincline::host::os
