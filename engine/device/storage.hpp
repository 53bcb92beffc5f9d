// Memory on any back end, which is freed only after the work that was queued on it.
#pragma once

#include <sincline/array.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// All [control].
class Storage {
public:
    /// It allocates nothing if `bytes` is 0.
    Storage(std::shared_ptr<Runtime> runtime, std::size_t bytes, StreamHandle stream);

    /// In the caller's buffer if there is one. Throws ConfigError if that will not do.
    Storage(std::shared_ptr<Runtime> runtime, std::size_t bytes, StreamHandle stream,
            const std::optional<Buffer>& buffer, std::size_t alignment);

    ~Storage();
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    [[nodiscard]] std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] Runtime& runtime() const noexcept { return *runtime_; }

    /// Its contents are complete after all that has been queued on its stream so far.
    void seal() { ready_ = runtime_->fence(stream_); }

    // These are for after seal(), from any thread.
    [[nodiscard]] const FencePointer& ready() const noexcept { return ready_; }
    void wait() const;
    void use_on(StreamHandle stream);

private:
    std::shared_ptr<Runtime> runtime_;
    StreamHandle stream_;
    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
    bool owned_ = false;
    FencePointer ready_;
    std::mutex mutex_;
    std::vector<StreamHandle> other_streams_;
};

}  // namespace sincline::detail
