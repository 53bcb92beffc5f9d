#include "host/audio_file/wav_markers.hpp"

#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/wav_format.hpp"

#include "host/io/console.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace sincline::host {
namespace {

double number_at(const std::string& body, std::size_t offset) {
    return static_cast<double>(load(body, offset, 4));
}

void store(std::string& body, std::size_t offset, double value) {
    if (offset + 4 > body.size()) return;
    const double held = std::clamp(value, 0.0, static_cast<double>(wav::open_size));
    body.replace(offset, 4, little_endian(std::llround(held), 4));
}

void scale_cues(std::string& body, double ratio) {
    for (std::size_t cue = 4; cue + wav::cue_bytes <= body.size(); cue += wav::cue_bytes) {
        // Its place in the order of play, and in the audio.
        for (const std::size_t field : {cue + 4, cue + 20}) {
            store(body, field, ratio * number_at(body, field));
        }
    }
}

void scale_regions(std::string& list, double ratio) {
    for (const auto& [name, body, offset] : list_entries(list)) {
        if (name == "ltxt" && body.size() >= 8)
            store(list, offset + 4, ratio * number_at(list, offset + 4));
    }
}

void scale_loops(std::string& body, double ratio, std::int64_t rate) {
    store(body, 8, 1e9 / static_cast<double>(rate));  // A frame's nanoseconds.
    const std::size_t end =
        std::min(wav::sampler_bytes + load(body, 28, 4) * wav::loop_bytes, body.size());
    for (std::size_t loop = wav::sampler_bytes; loop + wav::loop_bytes <= end;
         loop += wav::loop_bytes) {
        // The length is rounded on its own, since it sets the pitch of a short loop.
        const double first = number_at(body, loop + 8), last = number_at(body, loop + 12);
        const double start = std::round(ratio * first);
        store(body, loop + 8, start);
        store(body, loop + 12, start + std::max(ratio * (last + 1 - first), 1.0) - 1);
    }
}

/// Gives the text of each element of that name to `change`, for it to replace.
template <class Change>
void edit_ixml(AudioInfo& info, const std::string& element, Change change) {
    const auto chunk = info.wav_chunks.find("iXML");
    if (chunk == info.wav_chunks.end()) return;
    std::string& xml = chunk->second;
    const std::string open = '<' + element + '>', close = "</" + element + '>';
    for (std::size_t at = xml.find(open); at != std::string::npos; at = xml.find(open, at)) {
        at += open.size();
        const std::size_t end = xml.find(close, at);
        if (end == std::string::npos) return;
        xml.replace(at, end - at, change(xml.substr(at, end - at)));
    }
}

double number_in(const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return number > 0 && number < 1e15 ? number : 0;
}

std::string scaled_text(const std::string& text, double ratio) {
    return std::to_string(std::llround(number_in(text) * ratio));
}

/// iXML splits a count of frames into two halves of 32 bits.
void scale_ixml_count(AudioInfo& info, const std::string& low, const std::string& high,
                      double ratio) {
    std::vector<double> counts;
    std::size_t index = 0;
    edit_ixml(info, low, [&](const std::string& text) {
        counts.push_back(number_in(text));
        return text;
    });
    edit_ixml(info, high, [&](const std::string& text) {
        if (index < counts.size()) counts[index++] += 0x1p32 * number_in(text);
        return text;
    });
    for (const bool is_high : {false, true}) {
        index = 0;
        edit_ixml(info, is_high ? high : low, [&](const std::string& text) {
            if (index == counts.size()) return text;
            const std::int64_t count = std::llround(std::min(counts[index++] * ratio, 0x1p62));
            return std::to_string(is_high ? count >> 32 : count & wav::open_size);
        });
    }
}

/// Games loop Ogg and FLAC files by these.
void scale_loop_tags(Tags& tags, double ratio) {
    const auto frames_of = [&](const char* key) -> std::string* {
        const auto tag = tags.find(key);
        if (tag == tags.end()) return nullptr;
        std::string& text = tag->second.front();
        return text.find_first_not_of("0123456789") == std::string::npos ? &text : nullptr;
    };
    for (const auto& [start_key, end_key] :
         {std::pair{"LOOPSTART", "LOOPEND"}, {"LOOP_START", "LOOP_END"}}) {
        std::string* start = frames_of(start_key);
        const double first = start ? number_in(*start) : 0;
        if (std::string* end = frames_of(end_key)) {
            *end = std::to_string(std::llround(first * ratio) +
                                  std::llround((number_in(*end) - first) * ratio));
        }
        if (start) *start = scaled_text(*start, ratio);
    }
    if (std::string* length = frames_of("LOOPLENGTH")) *length = scaled_text(*length, ratio);
}

constexpr std::size_t tempo_offset = 20;

}  // namespace

void scale_markers(AudioInfo& info, double ratio) {
    if (ratio == 1) return;
    for (auto& [name, body] : info.wav_chunks) {
        if (name == "cue ") scale_cues(body, ratio);
        if (name == "LIST") scale_regions(body, ratio);
        if (name == "smpl") scale_loops(body, ratio, info.rate);
    }
    scale_loop_tags(info.tags, ratio);
    scale_ixml_count(info, "SYNC_POINT_LOW", "SYNC_POINT_HIGH", ratio);
    edit_ixml(info, "SYNC_POINT_EVENT_DURATION",
              [&](const std::string& text) { return scaled_text(text, ratio); });
}

void scale_tempo(AudioInfo& info, double ratio) {
    if (ratio == 1) return;
    if (const std::optional<double> tempo = tempo_of(info)) {
        const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(*tempo / ratio));
        info.wav_chunks["acid"].replace(tempo_offset, 4, little_endian(bits, 4));
    }
    if (const auto tag = info.tags.find("BPM"); tag != info.tags.end()) {
        if (const double tempo = number_in(tag->second.front()); tempo > 0)
            tag->second = {tempo_text(tempo / ratio)};
    }
}

std::optional<double> tempo_of(const AudioInfo& info) {
    const auto chunk = info.wav_chunks.find("acid");
    if (chunk == info.wav_chunks.end()) return std::nullopt;
    const double tempo =
        std::bit_cast<float>(static_cast<std::uint32_t>(load(chunk->second, tempo_offset, 4)));
    return tempo > 0 && tempo < 1e6 ? std::optional{tempo} : std::nullopt;
}

std::string tempo_text(double tempo) {
    const std::string text = decimal(tempo, 2);
    return text.ends_with(".00") ? text.substr(0, text.size() - 3) : text;
}

void set_ixml_rate(AudioInfo& info, std::int64_t old_rate) {
    const double ratio = static_cast<double>(info.rate) / static_cast<double>(old_rate);
    if (ratio == 1) return;
    edit_ixml(info, "FILE_SAMPLE_RATE",
              [&](const std::string&) { return std::to_string(info.rate); });
    edit_ixml(info, "TIMESTAMP_SAMPLE_RATE",
              [&](const std::string& text) { return scaled_text(text, ratio); });
    // It differs from the file's only for a pull-up, which must stay the same.
    edit_ixml(info, "DIGITIZER_SAMPLE_RATE",
              [&](const std::string& text) { return scaled_text(text, ratio); });
    scale_ixml_count(info, "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO",
                     "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI", ratio);
    scale_ixml_count(info, "BWF_TIME_REFERENCE_LOW", "BWF_TIME_REFERENCE_HIGH", ratio);
}

void set_sample_format(AudioInfo& info) {
    edit_ixml(info, "AUDIO_BIT_DEPTH", [&](const std::string&) {
        return std::to_string(8 * traits(info.format).stored_bytes);
    });
}

void forget_channels(AudioInfo& info) {
    info.layout.clear();
    info.ambisonic = false;
    edit_ixml(info, "TRACK_LIST", [&](const std::string& tracks) {
        if (!tracks.empty()) info.unread.emplace_back("iXML's track names");
        return std::string{};
    });
    if (info.wav_chunks.erase("chna") + info.wav_chunks.erase("axml") > 0)
        info.unread.emplace_back("ADM");
}

void forget_loudness(AudioInfo& info) {
    constexpr std::size_t version_offset = 346, measures_offset = 412, measures = 5;
    const auto chunk = info.wav_chunks.find("bext");
    if (chunk == info.wav_chunks.end() || load(chunk->second, version_offset, 2) < 2) return;
    for (std::size_t at = measures_offset; at < measures_offset + 2 * measures; at += 2) {
        if (at + 2 <= chunk->second.size())
            chunk->second.replace(at, 2, "\xFF\x7F");  // Not measured.
    }
}

}  // namespace sincline::host
