// A name for an unfinished file, which is removed again even if a signal ends the program.
#pragma once

#include <atomic>
#include <filesystem>

namespace sincline::host {

class TemporaryName {
public:
    /// Picks a hidden, random name in `folder`. It creates nothing.
    explicit TemporaryName(const std::filesystem::path& folder);

    /// Removes the file of that name, if there still is one.
    ~TemporaryName();
    TemporaryName(const TemporaryName&) = delete;
    TemporaryName& operator=(const TemporaryName&) = delete;

    [[nodiscard]] const char* c_str() const noexcept { return path_.c_str(); }

    /// Whether a file's name is one of these, as a killed program can leave behind.
    [[nodiscard]] static bool matches(std::string_view name) noexcept;

private:
    std::filesystem::path path_;
    std::atomic<const char*>* slot_ = nullptr;
};

}  // namespace sincline::host
