// Random WaveNets as model files, and a slow, obvious reference for them in double.
#pragma once

#include <sincline/generator_model.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace sincline::test {

struct WavenetSize {
    int layers = 3, residual = 5, skip = 7, classes = 19, max_dilation = 2;
    bool embed_tanh = false;
    int bands = 0;  ///< 0 for no upsampler.
    int hop = 1;
    std::vector<int> frame_layers{};
    int window = 0;  ///< Of a transposed convolution, or 0 to interpolate.
};

struct Wavenet {
    struct Tensor {
        std::vector<std::int64_t> shape;
        std::vector<float> values;
    };

    explicit Wavenet(WavenetSize wanted, unsigned seed = 1);

    [[nodiscard]] std::vector<std::byte> file() const;
    [[nodiscard]] GeneratorModel model() const { return GeneratorModel::parse(file()); }
    [[nodiscard]] int width() const { return size.layers * 2 * size.residual; }

    /// [steps][L][2R], from one stream's frames.
    [[nodiscard]] std::vector<double> conditioning(std::span<const float> mel) const;

    struct Trace {
        std::vector<double> logits, activations;
    };
    /// Of one stream, whose codes are given.
    [[nodiscard]] Trace trace(std::span<const double> conditioning,
                              std::span<const std::int32_t> codes) const;

    WavenetSize size;
    std::map<std::string, std::string> metadata;
    std::map<std::string, Tensor> tensors;
};

[[nodiscard]] std::vector<float> uniform(std::size_t count, float low, float high, unsigned seed);

}  // namespace sincline::test
