#include "engine/generate/tensor_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "engine/core/codec.hpp"
#include "engine/generate/model.hpp"
#include "engine/processors/amp/field.hpp"

namespace sincline::detail::generate {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
T stored_at(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

[[noreturn]] void refuse(const std::string& name, const std::string& why) {
    throw FormatError{"the tensor " + shown(name) + " " + why};
}

std::string shown_shape(const Shape& shape) {
    std::string text;
    for (const std::int64_t length : shape) {
        text += (text.empty() ? "" : ", ") + std::to_string(length);
    }
    return "[" + text + "]";
}

Shape sizes_in(const std::string& name, const amp::Field& entry, const char* key) {
    Shape sizes;
    try {
        for (const amp::Field& item : entry[key].items()) {
            const double size = item.number();
            if (!item.is_integer() || size < 0 || size > limits::file_bytes) item.refuse("");
            sizes.push_back(static_cast<std::int64_t>(size));
        }
    } catch (const FormatError&) {
        refuse(name, std::string{"has no list of sizes as its "} + key);
    }
    return sizes;
}

}  // namespace

std::string shown(const std::string& text) {
    std::string safe = text.substr(0, 60);
    std::ranges::replace_if(safe, [](char c) { return c < ' ' || c > '~'; }, '?');
    return '"' + safe + (safe.size() < text.size() ? "...\"" : "\"");
}

TensorFile::TensorFile(std::span<const std::byte> file) {
    amp::require_within(std::ssize(file), limits::file_bytes, "bytes in a file");
    if (file.size() < 10 || file[8] != std::byte{'{'}) {
        throw FormatError{"the model is not a safetensors file"};
    }
    const auto header_bytes = stored_at<std::uint64_t>(file.data());
    if (header_bytes > file.size() - 8) throw FormatError{"the model's header is cut short"};
    amp::require_within(header_bytes, limits::header_bytes, "bytes in a header");
    const auto header = amp::parse_json({reinterpret_cast<const char*>(&file[8]), header_bytes});
    const std::span<const std::byte> data = file.subspan(8 + header_bytes);

    for (const auto& [name, entry] : amp::Field{header.get()}.members()) {
        if (name == "__metadata__") {
            if (!entry.is_object()) continue;
            for (const auto& [key, value] : entry.members()) {
                if (!value.is_text())
                    throw FormatError{"the setting " + shown(key) + " is not text"};
                metadata_[key] = value.text();
            }
            continue;
        }
        if (!entry.is_object() || !entry["dtype"].is_text()) refuse(name, "has no dtype");
        const Shape place = sizes_in(name, entry, "data_offsets");
        if (place.size() != 2 || place[0] > place[1]) refuse(name, "has no start and end");
        if (place[1] > std::ssize(data)) refuse(name, "is cut short");
        tensors_[name] = {sizes_in(name, entry, "shape"), entry["dtype"].text(),
                          data.subspan(place[0], place[1] - place[0])};
    }
}

const TensorFile::Tensor& TensorFile::find(const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) refuse(name, "is missing");
    return found->second;
}

int TensorFile::length(const std::string& name, std::size_t rank, std::size_t axis,
                       int most) const {
    const Shape& shape = find(name).shape;
    const std::string has = "has the shape " + shown_shape(shape);
    if (shape.size() != rank) refuse(name, has + ", but needs " + std::to_string(rank) + " axes");
    if (shape[axis] < 1 || shape[axis] > most) {
        refuse(name, has + ", but axis " + std::to_string(axis) + " must be from 1 to " +
                         std::to_string(most));
    }
    return static_cast<int>(shape[axis]);
}

std::vector<float> TensorFile::take(const std::string& name, const Shape& shape) {
    const Tensor& tensor = find(name);
    if (tensor.shape != shape) {
        refuse(name,
               "has the shape " + shown_shape(tensor.shape) + ", but needs " + shown_shape(shape));
    }
    const bool half = tensor.type == "F16";
    if (!half && tensor.type != "F32") {
        refuse(name, "is of the type " + shown(tensor.type) + ", but must be F32 or F16");
    }
    std::size_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    const std::size_t each = half ? 2 : 4;
    if (tensor.data.size() != count * each) {
        refuse(name, "has " + std::to_string(tensor.data.size()) + " bytes, but its shape needs " +
                         std::to_string(count * each));
    }
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::byte* at = &tensor.data[i * each];
        values[i] =
            half ? Float16Codec::decode<float>(stored_at<std::uint16_t>(at)) : stored_at<float>(at);
        if (!std::isfinite(values[i])) refuse(name, "has a value that is not finite");
        largest_ = std::max(largest_, std::abs(values[i]));
    }
    tensors_.erase(name);
    return values;
}

void TensorFile::require_all_taken() const {
    if (!tensors_.empty()) refuse(tensors_.begin()->first, "is no part of such a model");
}

}  // namespace sincline::detail::generate
