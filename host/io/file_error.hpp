// The error that every file operation throws: "name: cause".
#pragma once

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
        const int code = errno;
        return {name, action + (": " + std::generic_category().message(code))};
    }
};

}  // namespace sincline::host
