#include <gtest/gtest.h>
#include <sincline/sample_types.hpp>

#include <array>

namespace sincline {
namespace {

constexpr std::array<std::int16_t, 4> stereo_pcm{-32'768, 16'384, 8'192, 0};
constexpr ArrayView stereo_packet{stereo_pcm.data(), SampleType::int16, 2, 2, 1, 2};

TEST(SampleTypes, DecodeEachRowOrTheirMean) {
    std::array<float, 4> planes{};
    ASSERT_EQ(decode_samples(stereo_packet, AudioView::strided(planes.data(), 2, 2, 2, 1)),
              Status::ok);
    EXPECT_EQ(planes, (std::array{-1.0F, 0.25F, 0.5F, 0.0F}));
    std::array<double, 2> mean{};
    ASSERT_EQ(decode_samples(stereo_packet, AudioView::interleaved(mean.data(), 1, 2)), Status::ok);
    EXPECT_EQ(mean, (std::array{-0.25, 0.125}));
}

TEST(SampleTypes, EncodeToAnyLayoutAndSaturate) {
    const std::array planes{-2.0F, 0.25F, 2.0F, 0.0F};
    std::array<std::int16_t, 4> pcm{};
    ASSERT_EQ(encode_samples(ConstAudioView::strided(planes.data(), 2, 2, 2, 1), pcm.data(),
                             SampleType::int16, 1, 2),
              Status::ok);
    EXPECT_EQ(pcm, (std::array<std::int16_t, 4>{-32'768, 32'767, 8'192, 0}));
}

TEST(SampleTypes, RefuseViewsThatDoNotFit) {
    std::array<float, 6> room{};
    const auto planes = [&](int channels, Frames frames) {
        return AudioView::strided(room.data(), channels, frames, frames, 1);
    };
    EXPECT_EQ(decode_samples(stereo_packet, planes(3, 2)), Status::wrong_channels);
    EXPECT_EQ(decode_samples(stereo_packet, planes(2, 3)), Status::input_too_small);
    EXPECT_EQ(decode_samples(stereo_packet, AudioView::interleaved(room.data(), 2, 2)),
              Status::invalid_view);
    EXPECT_EQ(encode_samples(planes(2, 2), nullptr, SampleType::int16, 1, 2), Status::invalid_view);
    EXPECT_EQ(room, (std::array<float, 6>{}));
}

}  // namespace
}  // namespace sincline
