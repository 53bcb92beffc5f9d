// Device memory for one call's work.
#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// [control] It is freed in the stream's order, so it may go as soon as its work is queued there.
class Temporary {
public:
    Temporary(Runtime& runtime, std::size_t bytes, StreamHandle stream)
        : runtime_{runtime},
          stream_{stream},
          data_{
              static_cast<std::byte*>(runtime.allocate(std::max<std::size_t>(bytes, 1), stream))} {}
    ~Temporary() { runtime_.free(data_, stream_); }
    Temporary(const Temporary&) = delete;
    Temporary& operator=(const Temporary&) = delete;

    [[nodiscard]] std::byte* data() const noexcept { return data_; }

private:
    Runtime& runtime_;
    StreamHandle stream_;
    std::byte* data_;
};

}  // namespace sincline::detail
