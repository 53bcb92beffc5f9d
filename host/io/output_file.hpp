// A file that appears whole or not at all, or else a pipe or device that is written as it is.
#pragma once

#include "host/io/descriptor.hpp"
#include "host/os/draft.hpp"

#include <filesystem>
#include <functional>
#include <optional>

namespace sincline::host {

class OutputFile {
public:
    /// "-" is standard output. Throws FileError, as do all the calls below.
    explicit OutputFile(const std::string& path);

    /// Whether `path` is standard output, a FIFO or a device, none of which can be replaced.
    [[nodiscard]] static bool is_stream(const std::string& path);

    /// What messages call `path`.
    [[nodiscard]] static std::string name_of(const std::string& path);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    void append(std::string_view bytes) { file_.write(bytes, name_); }

    /// Whether overwrite_start() can work. It cannot on a pipe.
    [[nodiscard]] bool can_overwrite() const noexcept { return start_ >= 0; }

    void overwrite_start(std::string_view bytes) { file_.write_at(start_, bytes, name_); }

    /// Where append() writes next. Negative on a pipe.
    [[nodiscard]] std::int64_t position() const noexcept;

    /// Drops all from a position() on, where the file allows it.
    void cut_at(std::int64_t position) noexcept;

    /// For encoders that seek and read, in place of append(). A stream gets a scratch file,
    /// which commit() sends on.
    [[nodiscard]] const Descriptor& seekable();

    /// Is shown the finished file before it takes its place, and may throw to prevent that.
    using Check = std::function<void(const Descriptor&)>;

    /// Puts the file in place. Without this call, whatever was at the path stays as it was.
    /// It can still be written afterwards.
    void commit(const Check& check = {});

private:
    void open_stream(const std::string& path);
    void open_beside(const std::filesystem::path& target);

    std::string name_;
    std::optional<os::Draft> draft_;  // Nothing for a stream.
    Descriptor file_;
    Descriptor scratch_;
    std::int64_t start_ = 0;
};

}  // namespace sincline::host
