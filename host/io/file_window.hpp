// Many small looks into a file, with few system calls.
#pragma once

#include "host/io/input_file.hpp"

#include <algorithm>

namespace sincline::host {

class FileWindow {
public:
    /// Nothing past `end` is seen. `file` must outlive this.
    FileWindow(InputFile& file, std::int64_t end) : file_{file}, end_{end} {}

    /// As InputFile::peek(). The bytes last until the next call.
    [[nodiscard]] std::string_view look(std::int64_t offset, std::size_t count) {
        if (offset >= end_) return {};
        const auto left = static_cast<std::size_t>(end_ - offset);
        count = std::min(count, left);
        if (offset < start_ || static_cast<std::size_t>(offset - start_) + count > bytes_.size()) {
            start_ = offset;
            file_.peek_into(bytes_, offset, std::min(std::max(4 * count, least_bytes), left));
        }
        return std::string_view{bytes_}.substr(static_cast<std::size_t>(offset - start_), count);
    }

private:
    static constexpr std::size_t least_bytes = 1 << 16;

    InputFile& file_;
    std::int64_t end_;
    std::int64_t start_ = 0;
    std::string bytes_;
};

}  // namespace sincline::host
