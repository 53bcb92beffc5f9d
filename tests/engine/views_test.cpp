// Every layout and sample type means the same audio.
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"

namespace sincline::test {
namespace {

enum class Layout : std::uint8_t { interleaved, planar, padded_rows, every_other_frame };
constexpr Layout layouts[] = {Layout::interleaved, Layout::planar, Layout::padded_rows,
                              Layout::every_other_frame};

/// Audio in a given layout, with sentinels wherever the layout leaves gaps.
template <class T>
class Laid {
public:
    static constexpr T sentinel = 1e20F;

    Laid(Layout layout, const Audio<float>& audio)
        : memory_(2 * audio.channels * (audio.frames() + 3), sentinel) {
        const int channels = audio.channels;
        const Frames frames = audio.frames();
        for (int c = channels; c-- > 0;) planes_.push_back(memory_.data() + c * (frames + 3) + 1);
        const AudioView views[] = {
            AudioView::interleaved(memory_.data() + 1, channels, frames),
            AudioView::planar(planes_.data(), channels, frames),
            AudioView::strided(memory_.data(), channels, frames, frames + 1, 1),
            AudioView::strided(memory_.data(), channels, frames, 1, Frames{2} * channels)};
        view = views[static_cast<int>(layout)];
        for (int c = 0; c < channels; ++c) {
            for (Frames f = 0; f < frames; ++f) at(f, c) = audio.at(f, c);
        }
    }

    /// It also checks the sentinels.
    Audio<float> gather() {
        Audio<float> audio{view.channels(), view.frames()};
        for (int c = 0; c < audio.channels; ++c) {
            for (Frames f = 0; f < audio.frames(); ++f)
                audio.at(f, c) = static_cast<float>(at(f, c));
        }
        EXPECT_EQ(std::ranges::count(memory_, sentinel),
                  std::ssize(memory_) - std::ssize(audio.samples));
        return audio;
    }

    AudioView view;

private:
    T& at(Frames frame, int channel) {
        return view.channel<T>(channel)[frame * view.frame_stride()];
    }

    std::vector<T> memory_;
    std::vector<T*> planes_;
};

template <class In, class Out>
void expect_all_layouts_agree(Resampler& stream, int channels) {
    auto input = noise(channels, 703);
    input.at(301, channels - 1) = std::nanf("");
    stream.reset();
    const auto expected = convert(stream, input);
    for (const Layout from : layouts) {
        for (const Layout to : layouts) {
            Laid<In> in{from, input};
            Laid<Out> out{to, Audio<float>{channels, expected.frames()}};
            stream.reset();
            const Progress body = stream.push(in.view, out.view);
            const Progress tail = stream.flush(out.view.from(body.produced));
            EXPECT_EQ(body.produced + tail.produced, expected.frames());
            EXPECT_TRUE(same_bits(out.gather(), expected))
                << channels << " channels, layout " << static_cast<int>(from) << " to "
                << static_cast<int>(to);
        }
    }
}

TEST_P(EveryKernel, LayoutsAndTypesAgree) {
    for (const int channels : {1, 2, 4, 9}) {
        for (const std::int64_t out_rate : {44'100, 48'000}) {
            auto stream = resampler({44'100, out_rate, Quality::fast}, channels);
            expect_all_layouts_agree<float, float>(stream, channels);
            expect_all_layouts_agree<float, double>(stream, channels);
            expect_all_layouts_agree<double, float>(stream, channels);
            expect_all_layouts_agree<double, double>(stream, channels);
        }
    }
}

}  // namespace
}  // namespace sincline::test
