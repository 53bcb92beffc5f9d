// A new file that takes its place only once it is whole. Until then it goes with the program.
#pragma once

#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <string_view>

namespace sincline::host::os {

/// A call that fails sets errno.
class Draft {
public:
    explicit Draft(std::filesystem::path target);
    ~Draft();
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    /// Beside the target, and with the permissions of any file there. Returns its descriptor, which
    /// is the caller's, or a negative number.
    [[nodiscard]] int create();

    /// Makes its status final, and finds any fault that a network's disk has kept back.
    [[nodiscard]] static bool settle(int fd) noexcept;

    /// Returns what could not be done, such as "cannot replace", or null.
    [[nodiscard]] const char* put_in_place(int fd);

    /// Whether a file's name is a draft's, as a crash can leave behind.
    [[nodiscard]] static bool is_name(std::string_view name) noexcept {
        return name.starts_with(prefix) && name.size() > prefix.size() &&
               name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
    }

private:
    static constexpr std::string_view prefix = ".sincline-";

    [[nodiscard]] std::filesystem::path folder() const {
        return target_.has_parent_path() ? target_.parent_path() : ".";
    }
    [[nodiscard]] std::filesystem::path random_path() const {
        std::random_device random;
        return folder() /
               (std::string{prefix} + std::to_string(random()) + std::to_string(random()));
    }

    class Name;
    std::filesystem::path target_;
    std::unique_ptr<Name> name_;
};

}  // namespace sincline::host::os
