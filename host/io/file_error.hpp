// The error that every file operation throws: "name: cause".
#pragma once

#include "host/os/files.hpp"

#include <sincline/error.hpp>

#include <cerrno>
#include <string>
#include <system_error>

namespace sincline::host {

class FileError : public Error {
public:
    FileError(const std::string& name, const std::string& cause) : Error{name + ": " + cause} {}

    /// For a system call that has just failed: "name: action: No space left on device".
    [[nodiscard]] static FileError from_errno(const std::string& name, const char* action) {
        return from_code(name, action, errno);
    }

    [[nodiscard]] static FileError from_code(const std::string& name, const char* action,
                                             int code) {
        FileError error{name, action + (": " + std::generic_category().message(code))};
        error.code_ = code;
        return error;
    }

    /// Whether a system call failed, as opposed to the contents being wrong.
    [[nodiscard]] bool is_of_system() const noexcept { return code_ != 0; }

    /// Whether other files on that disk would fail too.
    [[nodiscard]] bool is_disk_unusable() const noexcept { return os::is_fault_of_disk(code_); }

private:
    int code_ = 0;
};

}  // namespace sincline::host
