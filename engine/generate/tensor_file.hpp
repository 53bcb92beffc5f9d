// Checked reading of a safetensors file. Every failure is a FormatError that says where it lies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace sincline::detail::generate {

using Shape = std::vector<std::int64_t>;

class TensorFile {
public:
    /// The bytes must outlive it.
    explicit TensorFile(std::span<const std::byte> file);

    [[nodiscard]] const std::map<std::string, std::string>& metadata() const { return metadata_; }
    [[nodiscard]] bool has(const std::string& name) const { return tensors_.contains(name); }

    /// The length of one axis, from 1 to `most`, of a tensor that must have `rank` axes.
    [[nodiscard]] int length(const std::string& name, std::size_t rank, std::size_t axis,
                             int most) const;

    /// Each tensor can be taken once. Its values are finite.
    [[nodiscard]] std::vector<float> take(const std::string& name, const Shape& shape);

    /// A tensor that nothing took is probably misnamed, and would change the sound unnoticed.
    void require_all_taken() const;

    /// In size, of all that was taken.
    [[nodiscard]] float largest() const noexcept { return largest_; }

private:
    struct Tensor {
        Shape shape;
        std::string type;
        std::span<const std::byte> data;
    };
    [[nodiscard]] const Tensor& find(const std::string& name) const;

    std::map<std::string, std::string> metadata_;
    std::map<std::string, Tensor> tensors_;
    float largest_ = 0;
};

/// A file's text as a message can show it: short, quoted and in ASCII.
[[nodiscard]] std::string shown(const std::string& text);

}  // namespace sincline::detail::generate
