#include "host/audio_file/bitrate.hpp"
#include "host/audio_file/encoder.hpp"
#include "host/audio_file/sndfile_info.hpp"
#include "host/audio_file/sndfile_support.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

namespace sincline::host {
namespace {

class SndfileEncoder final : public Encoder {
public:
    SndfileEncoder(OutputFile& file, const FileType& type, const AudioInfo& info)
        : file_{file}, type_{type}, io_{file.seekable(), file.name()} {
        wanted_.samplerate = static_cast<int>(info.rate);
        wanted_.channels = info.channels;
        wanted_.format = type.sndfile_format(info.format);
        SF_INFO opened = wanted_;
        handle_ = io_.open(SFM_WRITE, opened);
        if (!handle_) fail();

        // A PEAK chunk holds the time of day, so no two runs would give the same file.
        sf_command(handle_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
        if (type.codec != 0) set_bitrate(info);
        for (const auto& [code, name] : sndfile_tags) {
            const auto tag = info.tags.find(name);
            if (tag == info.tags.end() || type.tag_style() == TagStyle::mp3) continue;
            // Its FLAC encoder crashes on any other text.
            sf_set_string(handle_.get(), code, as_utf8(tag->second.front()).c_str());
        }
        layout_ = store_layout(info);
    }

    [[nodiscard]] ChannelLayout layout() const override { return layout_; }

    void write(std::span<const std::int32_t> samples) override {
        check(sf_write_int(handle_.get(), samples.data(), std::ssize(samples)), samples.size());
    }

    void write(std::span<const double> samples) override {
        if (gain_ != 1) {
            scaled_.assign(samples.begin(), samples.end());
            for (double& sample : scaled_) sample *= gain_;
            samples = scaled_;
        }
        check(sf_write_double(handle_.get(), samples.data(), std::ssize(samples)), samples.size());
    }

    void finish() override {
        // FLAC's header is otherwise written along with the first samples.
        if (is_empty_ && type_.container == SF_FORMAT_FLAC) {
            sf_command(handle_.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
        }
        const int status = sf_close(handle_.release());
        io_.check();
        if (status != SF_ERR_NO_ERROR) throw FileError{file_.name(), sf_error_number(status)};
        if (type_.container != SF_FORMAT_RAW) check_header();
    }

private:
    void set_bitrate(const AudioInfo& info) {
        double level = compression_level(type_, info);
        sf_command(handle_.get(), SFC_SET_COMPRESSION_LEVEL, &level, sizeof level);
        if (type_.container != SF_FORMAT_MPEG) return;
        gain_ = mp3_input_gain(info);
        // At a constant rate, small frames have no room for the header that gives the delay.
        constexpr std::int64_t least_frame_bytes = 200;
        const std::int64_t frame_bytes = (info.rate < 32'000 ? 72 : 144) * info.bitrate / info.rate;
        int mode =
            frame_bytes < least_frame_bytes ? SF_BITRATE_MODE_AVERAGE : SF_BITRATE_MODE_CONSTANT;
        sf_command(handle_.get(), SFC_SET_BITRATE_MODE, &mode, sizeof mode);
    }

    ChannelLayout store_layout(const AudioInfo& info) {
        if (type_.container == SF_FORMAT_OGG) return vorbis_layout(info.channels);
        if (type_.container == SF_FORMAT_FLAC) return flac_layout(info.channels);
        if (info.layout.empty()) return {};
        if (type_.container != SF_FORMAT_AIFF && type_.container != SF_FORMAT_CAF) return {};
        // libsndfile takes only layouts that Apple has named.
        for (const ChannelLayout& layout :
             {info.layout, in_wav_order(info.layout), flac_layout(info.channels)}) {
            if (!find_order(info.layout, layout)) continue;
            std::vector<int> map = to_sndfile_map(layout);
            const auto bytes = static_cast<int>(map.size() * sizeof(int));
            if (sf_command(handle_.get(), SFC_SET_CHANNEL_MAP_INFO, map.data(), bytes) == SF_TRUE) {
                return layout;
            }
        }
        return {};
    }

    [[noreturn]] void fail() const {
        io_.check();
        throw FileError{file_.name(), "cannot write " + std::string{type_.name} + ": " +
                                          sndfile_error(handle_.get())};
    }

    void check(sf_count_t written, std::size_t wanted) {
        is_empty_ = false;
        io_.check();
        if (std::cmp_not_equal(written, wanted)) fail();
        // libsndfile would let the sizes in the header wrap round.
        if (type_.ends_at_4_gb && io_.position() > 0xFFFF'0000) {
            throw FileError{file_.name(), std::string{type_.name} +
                                              " cannot hold more than 4 GB; use .wav or .caf"};
        }
    }

    /// Some types round the rate, and libsndfile does not say so.
    void check_header() {
        SF_INFO found{};
        if (open_sndfile(file_.seekable(), found)) {
            if (found.samplerate == wanted_.samplerate) return;
        } else if (is_empty_) {
            throw FileError{file_.name(), std::string{type_.name} + " cannot hold 0 frames"};
        }
        throw FileError{file_.name(), std::string{type_.name} + " cannot hold this audio at " +
                                          std::to_string(wanted_.samplerate) + " Hz"};
    }

    OutputFile& file_;
    FileType type_;
    SndfileIo io_;
    SF_INFO wanted_{};
    Sndfile handle_;
    ChannelLayout layout_;
    double gain_ = 1;
    std::vector<double> scaled_;
    bool is_empty_ = true;
};

}  // namespace

std::unique_ptr<Encoder> make_sndfile_encoder(OutputFile& file, const FileType& type,
                                              const AudioInfo& info) {
    return std::make_unique<SndfileEncoder>(file, type, info);
}

}  // namespace sincline::host
