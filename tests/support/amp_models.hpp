// The text of small amp models, and of the stock shapes.
#pragma once

#include <cmath>
#include <string>

namespace sincline::test::nam {

using std::string;

/// Throws if there is nothing to replace.
inline string with(string text, const string& old, const string& replacement) {
    return text.replace(text.find(old), old.size(), replacement);
}

inline string repeat(const string& part, int count) {
    string text;
    for (int i = 0; i < count; ++i) text += part;
    return text;
}

inline string model(const string& architecture, const string& config, const string& weights) {
    return R"({"version":"0.7.0","architecture":")" + architecture + R"(","config":{)" + config +
           R"(},"weights":[)" + weights + "]}";
}

inline string some_weights(int count) {
    string text = "0.5";
    for (int i = 1; i < count; ++i)
        text.append(",").append(std::to_string(0.6 * std::sin(1.0 * i * i)));
    return text;
}

inline string gain(const string& factor) {
    return model("Linear", R"("receptive_field":1,"bias":false)", factor);
}

inline string container(const string& first, const string& second) {
    return model("SlimmableContainer",
                 R"("submodels":[{"max_value":0.5,"model":)" + first +
                     R"(},{"max_value":1,"model":)" + second + "}]",
                 "");
}

inline string lstm(int weights = 70) {
    return model("LSTM", R"("input_size":1,"hidden_size":3,"num_layers":1)", some_weights(weights));
}

inline string lstm_stack(int layers, int cells) {
    const int first = 4 * cells * (cells + 2), later = 4 * cells * (2 * cells + 1);
    return model("LSTM",
                 R"("input_size":1,"hidden_size":)" + std::to_string(cells) + R"(,"num_layers":)" +
                     std::to_string(layers),
                 some_weights(first + (layers - 1) * later + 2 * layers * cells + cells + 1));
}

/// One cell. Its weights are each gate's for input and h, the gates' biases, h and c, and the
/// head's.
inline string lstm_cell(const string& weights) {
    return model("LSTM", R"("input_size":1,"hidden_size":1,"num_layers":1)", weights);
}

/// Its forget gate is shut tight, so even in silence it never stops rising.
inline string drifting_lstm() {
    return lstm_cell("0,0, 0,0, 1,0, 0,0,  -10,30,1,4,  0,0,  1,0");
}

inline const string layer_array =
    R"({"input_size":1,"condition_size":1,"channels":2,"head_size":1,)"
    R"("head_bias":true,"kernel_size":3,"dilations":[1,90],)"
    R"("activation":"Tanh"})";

/// The keys are added to its layer array.
inline string wavenet(const string& keys = "") {
    return model("WaveNet",
                 R"("head_scale":1,"layers":[)" + with(layer_array, "{", "{" + keys) + "]",
                 some_weights(50));
}

/// A stock shape, with weights that are made up.
inline string stock(const string& arrays, int weights) {
    string text = R"({"version": "0.7.0", "architecture": "WaveNet", "config": {"layers": [)" +
                  arrays + R"(], "head_scale": 1}, "weights": [)";
    for (int i = 1; i < weights; ++i) text += std::to_string(0.2 * std::sin(1.0 * i * i)) + ",";
    return text + "1]}";
}

inline string standard() {
    const string both = R"("condition_size": 1, "kernel_size": 3, "activation": "Tanh",
        "dilations": [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]})";
    return stock(R"({"input_size": 1, "channels": 16, "head_size": 8, "head_bias": false,)" + both +
                     R"(,{"input_size": 16, "channels": 8, "head_size": 1, "head_bias": true,)" +
                     both,
                 13'802);
}

inline string a2(int channels, int weights) {
    return stock(R"({"input_size": 1, "condition_size": 1, "activation": "LeakyReLU",
        "head": {"out_channels": 1, "kernel_size": 16, "bias": true},
        "kernel_sizes": [6,6,6,6,6,6,6, 6,6,6,6,6,6,6, 15,15, 6,6,6,6,6,6,6],
        "dilations": [1,3,7,17,41,101,239, 1,3,7,17,41,101,239, 1,13, 1,3,7,17,41,101,239],
        "channels": )" +
                     std::to_string(channels) + "}",
                 weights);
}

}  // namespace sincline::test::nam
