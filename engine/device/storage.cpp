#include "engine/device/storage.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "engine/device/deferred_close.hpp"
#include "engine/device/fence_wait.hpp"

namespace sincline::detail {

Storage::Storage(std::shared_ptr<Runtime> runtime, std::size_t bytes, StreamHandle stream)
    : Storage{std::move(runtime), bytes, stream, std::nullopt, 1} {}

Storage::Storage(std::shared_ptr<Runtime> runtime, std::size_t bytes, StreamHandle stream,
                 const std::optional<Buffer>& buffer, std::size_t alignment)
    : runtime_{std::move(runtime)}, stream_{stream}, size_{buffer ? buffer->bytes : bytes} {
    if (!buffer) {
        owned_ = bytes > 0;
        if (owned_) data_ = static_cast<std::byte*>(runtime_->allocate(bytes, stream));
        return;
    }
    if (buffer->bytes < bytes) {
        throw ConfigError{"the buffer holds " + std::to_string(buffer->bytes) +
                          " bytes, but the result needs " + std::to_string(bytes)};
    }
    data_ = static_cast<std::byte*>(buffer->data);
    if (bytes == 0) return;
    if (data_ == nullptr) throw ConfigError{"the buffer has a size but no memory"};
    if (reinterpret_cast<std::uintptr_t>(data_) % alignment != 0) {
        throw ConfigError{"the buffer must be aligned to " + std::to_string(alignment) + " bytes"};
    }
    runtime_->check_address(data_, "the buffer");
}

Storage::~Storage() {
    try {
        if (owned_) {
            // A per-thread stream's handle means another stream on another thread.
            if (ready_) runtime_->follow(*ready_, stream_);
            for (StreamHandle other : other_streams_)
                runtime_->follow(*runtime_->fence(other), stream_);
            runtime_->free(data_, stream_);
        }
        if (runtime_->is_host() || runtime_.use_count() > 1) return;
        if (owned_) seal();
        if (ready_) defer_close(std::move(runtime_), std::move(ready_));
    } catch (const std::exception&) {
        return;  // Better lost than freed while in use.
    }
}

void Storage::wait() const {
    wait_unless_interrupted(*ready_);
}

void Storage::use_on(StreamHandle stream) {
    if (runtime_->is_host()) return;
    runtime_->follow(*ready_, stream);
    const std::scoped_lock lock{mutex_};
    if (stream != stream_ && std::ranges::find(other_streams_, stream) == other_streams_.end()) {
        other_streams_.push_back(stream);
    }
}

}  // namespace sincline::detail
