#include "host/cli/generate/npy.hpp"

#include <sincline/error.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace sincline::host {
namespace {

[[noreturn]] void refuse_header() {
    throw FormatError{"its NumPy header is damaged"};
}

/// What follows a key in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    const std::size_t start = header.find_first_not_of(": '\"", colon);
    if (start == std::string_view::npos) refuse_header();
    return header.substr(start);
}

std::vector<std::size_t> shape_in(std::string_view text) {
    const std::size_t close = text.find(')');
    if (text[0] != '(' || close == std::string_view::npos) refuse_header();
    std::vector<std::size_t> shape;
    for (std::size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
        const auto [end, error] = std::from_chars(&text[at], &text[close], shape.emplace_back());
        if (error != std::errc{} || shape.size() > 32) refuse_header();
        at = end - text.data();
    }
    return shape;
}

template <class T>
T value_at(const char* data, bool swapped) {
    std::array<char, sizeof(T)> bytes{};
    std::copy_n(data, sizeof(T), bytes.begin());
    if (swapped) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
}

}  // namespace

std::vector<float> parse_mel_npy(std::string_view file, int bands) {
    if (file.size() < 12 || !file.starts_with("\x93NUMPY")) {
        throw FormatError{"it is not a NumPy file, as numpy.save() writes them"};
    }
    const bool is_short = file[6] == 1;
    const std::size_t start = is_short ? 10 : 12;
    const std::size_t length = is_short ? value_at<std::uint16_t>(&file[8], false)
                                        : value_at<std::uint32_t>(&file[8], false);
    if (length > file.size() - start) refuse_header();
    const std::string_view header = file.substr(start, length), data = file.substr(start + length);

    const std::string_view type = value_of(header, "descr").substr(0, 3);
    if (type != "<f4" && type != ">f4" && type != "<f8" && type != ">f8") {
        throw FormatError{"its values must be float32 or float64"};
    }
    std::vector<std::size_t> shape = shape_in(value_of(header, "shape"));
    std::string shown;
    for (const std::size_t axis : shape)
        shown += (shown.empty() ? "" : ", ") + std::to_string(axis);
    while (shape.size() > 2 && shape.front() == 1) shape.erase(shape.begin());
    const auto width = static_cast<std::size_t>(bands);
    if (shape.size() != 2 || (shape[0] != width && shape[1] != width)) {
        throw FormatError{"its shape is (" + shown + "), but the model takes (frames, " +
                          std::to_string(bands) + ")"};
    }

    const bool bands_last = shape[1] == width;
    const bool by_frame = bands_last != value_of(header, "fortran_order").starts_with("True");
    const std::size_t frames = shape[bands_last ? 0 : 1], each = type[2] - '0';
    if (frames > data.size() / each / width) throw FormatError{"it is cut short"};
    std::vector<float> mel(frames * width);
    for (std::size_t i = 0; i < mel.size(); ++i) {
        const char* at = &data[(by_frame ? i : i % width * frames + i / width) * each];
        const bool swapped = type[0] == '>';
        const double value =
            each == 4 ? value_at<float>(at, swapped) : value_at<double>(at, swapped);
        if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
            throw FormatError{"frame " + std::to_string(i / width) + " is not finite"};
        }
        mel[i] = static_cast<float>(value);
    }
    return mel;
}

}  // namespace sincline::host
