#include <sincline/array.hpp>

#include "engine/core/access.hpp"
#include "engine/device/location.hpp"
#include "engine/device/storage.hpp"

namespace sincline {

std::size_t Array::buffer_bytes() const noexcept {
    return storage_ ? storage_->size() : 0;
}

void* Array::host_data() const {
    if (view_.location == Location{}) return const_cast<void*>(view_.data);
    throw ConfigError{"this result lies on " + detail::describe(view_.location) +
                      ", so it has no host memory; call to_host()"};
}

void* Array::device_data() const {
    if (view_.location != Location{}) return const_cast<void*>(view_.data);
    throw ConfigError{
        "this result lies on the host, so it has no device buffer; ask for a location on a GPU"};
}

void Array::wait() const {
    if (storage_) storage_->wait();
}

void Array::use_on(StreamHandle stream) const {
    if (storage_) storage_->use_on(stream);
}

Array Array::to_host() const {
    wait();
    if (view_.location == Location{}) return *this;
    // Results are dense, in one order or the other.
    const std::size_t bytes = view_.rows * view_.frames * sample_bytes(view_.type);
    auto host = std::make_shared<detail::Storage>(detail::open_runtime({}), bytes, nullptr);
    if (bytes > 0) {
        detail::Runtime& runtime = storage_->runtime();
        const std::shared_ptr<void> stream = runtime.make_stream();
        runtime.copy(host->data(), view_.data, bytes, stream.get());
        runtime.fence(stream.get())->wait();
    }
    host->seal();
    ArrayView view = view_;
    view.data = host->data();
    view.location = {};
    return detail::Access::array(view, std::move(host));
}

}  // namespace sincline
