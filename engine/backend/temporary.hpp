// Device memory for one call's work.
#pragma once

#include <algorithm>
#include <cstddef>

#include "engine/backend/bulk.hpp"

namespace sincline::detail {

/// [control] It is freed in the stream's order, so it may go as soon as its work is queued there.
class Temporary {
public:
    Temporary(Bulk& bulk, std::size_t bytes, StreamHandle stream)
        : bulk_{bulk},
          stream_{stream},
          data_{static_cast<std::byte*>(bulk.allocate(std::max<std::size_t>(bytes, 1), stream))} {}
    ~Temporary() { bulk_.free(data_, stream_); }
    Temporary(const Temporary&) = delete;
    Temporary& operator=(const Temporary&) = delete;

    [[nodiscard]] std::byte* data() const noexcept { return data_; }

private:
    Bulk& bulk_;
    StreamHandle stream_;
    std::byte* data_;
};

}  // namespace sincline::detail
