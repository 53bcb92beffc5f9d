#include "host/audio_file/aiff_markers.hpp"

#include "host/audio_file/bytes.hpp"
#include "host/audio_file/chunks.hpp"
#include "host/audio_file/wav_format.hpp"
#include "host/io/file_error.hpp"
#include "host/os/files.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace sincline::host {
namespace {

struct Marker {
    std::int64_t frame = 0;
    std::string label{};
};

constexpr std::size_t most_markers = 32'000;  // Their numbers have 15 bits.

std::int64_t big(std::string_view bytes, std::size_t offset, std::size_t size) {
    return static_cast<std::int64_t>(load(bytes, offset, size, std::endian::big));
}

std::int64_t little(std::string_view bytes, std::size_t offset, std::size_t size = 4) {
    return static_cast<std::int64_t>(load(bytes, offset, size));
}

std::string words(std::initializer_list<std::int64_t> values) {
    std::string bytes;
    for (const std::int64_t value : values) bytes += little_endian(value, 4);
    return bytes;
}

std::string aiff_chunk(const char* name, const std::string& body) {
    if (body.empty()) return "";
    return name + big_endian(std::ssize(body), 4) + body + std::string(body.size() % 2, '\0');
}

std::string_view chunk_of(const AudioInfo& info, const char* name) {
    const auto found = info.wav_chunks.find(name);
    return found == info.wav_chunks.end() ? std::string_view{} : found->second;
}

std::map<std::int64_t, Marker> parse_markers(const std::string& body) {
    std::map<std::int64_t, Marker> markers;
    for (std::size_t at = 2; at + 7 <= body.size() && std::ssize(markers) < big(body, 0, 2);) {
        const auto length = static_cast<std::size_t>(big(body, at + 6, 1));
        markers[big(body, at, 2)] = {big(body, at + 2, 4), body.substr(at + 7, length)};
        at += 6 + (length + 2) / 2 * 2;
    }
    return markers;
}

/// Takes the markers that only bound a loop out of `markers`.
void take_instrument(const std::string& body, std::map<std::int64_t, Marker>& markers,
                     AudioInfo& info) {
    std::string loops;
    std::set<std::int64_t> used;
    for (const std::size_t at : {8U, 14U}) {
        const std::int64_t mode = big(body, at, 2);
        const auto first = markers.find(big(body, at + 2, 2)),
                   end = markers.find(big(body, at + 4, 2));
        if (mode == 0 || first == markers.end() || end == markers.end()) continue;
        if (end->second.frame <= first->second.frame) continue;
        // WAV names a loop's last frame, and AIFF the place after it.
        loops += words({0, mode == 2 ? 1 : 0, first->second.frame, end->second.frame - 1, 0, 0});
        used.insert({first->first, end->first});
    }
    for (const std::int64_t id : used) markers.erase(id);
    const auto count = static_cast<std::int64_t>(loops.size() / wav::loop_bytes);
    info.wav_chunks["smpl"] =
        words({0, 0, 1'000'000'000 / info.rate, big(body, 0, 1), 0, 0, 0, count, 0}) + loops;
    // Note, tuning, gain, and the ranges of notes and velocities.
    info.wav_chunks["inst"] = body.substr(0, 2) + body[7] + body.substr(2, 4);
}

std::vector<Marker> cue_points(const AudioInfo& info) {
    std::map<std::int64_t, std::string> labels;
    for (const auto& [name, body, offset] : list_entries(chunk_of(info, "LIST"))) {
        if (name != "labl" || body.size() < 4) continue;
        labels[little(body, 0)] = body.substr(4, body.find('\0', 4) - 4);
    }
    std::vector<Marker> markers;
    const std::string_view cues = chunk_of(info, "cue ");
    for (std::size_t at = 4; at + wav::cue_bytes <= cues.size(); at += wav::cue_bytes) {
        markers.push_back({little(cues, at + 20), labels[little(cues, at)].substr(0, 255)});
    }
    return markers;
}

/// Adds the markers that its loops need.
std::string instrument_chunk(const AudioInfo& info, std::vector<Marker>& markers) {
    const std::string_view sampler = chunk_of(info, "smpl");
    std::string keys{chunk_of(info, "inst")};
    if (sampler.empty() && keys.empty()) return "";
    if (keys.size() < 7) {
        // The fraction of a semitone above the note.
        const std::int64_t cents =
            std::llround(static_cast<double>(little(sampler, 16)) * 100 * 0x1p-32);
        const std::int64_t up = cents > 50 ? 1 : 0;
        keys = little_endian(little(sampler, 12) + up, 1) + little_endian(100 * up - cents, 1) +
               std::string{"\0\0\x7F\1\x7F", 5};
    }
    std::string body =
        keys.substr(0, 2) + keys.substr(3, 4) + big_endian(static_cast<signed char>(keys[2]), 2);
    for (const std::int64_t loop : {0, 1}) {
        const std::size_t at =
            wav::sampler_bytes + static_cast<std::size_t>(loop) * wav::loop_bytes;
        if (loop >= little(sampler, 28) || at + wav::loop_bytes > sampler.size()) {
            body += std::string(6, '\0');
            continue;
        }
        markers.push_back({little(sampler, at + 8), "beg loop"});
        markers.push_back({little(sampler, at + 12) + 1, "end loop"});
        body += big_endian(little(sampler, at + 4) == 1 ? 2 : 1, 2) +
                big_endian(std::ssize(markers) - 1, 2) + big_endian(std::ssize(markers), 2);
    }
    return aiff_chunk("INST", body);
}

}  // namespace

void read_aiff_chunks(InputFile& file, AudioInfo& info) {
    const std::string start = file.peek(0, 12);
    if (start.starts_with("caff")) {
        if (find_chunk(file, ChunkStyle::caf, "mark") ||
            find_chunk(file, ChunkStyle::caf, "regn")) {
            info.unread.emplace_back("CAF's markers");
        }
        if (find_chunk(file, ChunkStyle::caf, "inst")) info.unread.emplace_back("CAF's instrument");
    }
    if (!start.ends_with("AIFF") && !start.ends_with("AIFC")) return;

    const auto body = [&](const char* name) {
        return chunk_body(file, ChunkStyle::aiff, name, 16 << 20);
    };
    info.id3 = body("ID3 ");
    if (info.id3.empty()) info.id3 = body("id3 ");
    if (!body("basc").empty()) info.unread.emplace_back("Apple Loops' beats");
    std::map<std::int64_t, Marker> markers = parse_markers(body("MARK"));
    if (const std::string instrument = body("INST"); instrument.size() >= 20) {
        take_instrument(instrument, markers, info);
    }
    if (markers.empty()) return;
    std::string cues = little_endian(std::ssize(markers), 4), labels = "adtl";
    for (const auto& [id, marker] : markers) {
        cues += words({id, marker.frame}) + "data" + words({0, 0, marker.frame});
        labels += "labl" + words({std::ssize(marker.label) + 5, id}) + marker.label +
                  std::string(2 - marker.label.size() % 2, '\0');
    }
    info.wav_chunks["cue "] = cues;
    info.wav_chunks["LIST"] = labels;
}

std::vector<std::string> beyond_aiff(const AudioInfo& info) {
    std::vector<std::string> lost;
    const bool has_more =
        std::ranges::any_of(list_entries(chunk_of(info, "LIST")),
                            [](const ListEntry& entry) { return entry.name != "labl"; });
    if (has_more) lost.emplace_back("regions and notes");
    const std::string_view sampler = chunk_of(info, "smpl");
    if (little(sampler, 28) > 2) lost.emplace_back("more than two loops");
    if (little(sampler, wav::sampler_bytes + 4) > 1) lost.emplace_back("a loop's direction");
    if (chunk_of(info, "cue ").size() > most_markers * wav::cue_bytes)
        lost.emplace_back("so many cue points");
    return lost;
}

void append_aiff_chunks(const Descriptor& file, const std::string& name, const AudioInfo& info,
                        const std::string& id3) {
    std::vector<Marker> markers = cue_points(info);
    markers.resize(std::min(markers.size(), most_markers));
    const std::string instrument = instrument_chunk(info, markers);
    std::string list = markers.empty() ? "" : big_endian(std::ssize(markers), 2);
    for (std::int64_t id = 0; const Marker& marker : markers) {
        list += big_endian(++id, 2) + big_endian(marker.frame, 4) +
                big_endian(std::ssize(marker.label), 1) + marker.label +
                std::string(1 - marker.label.size() % 2, '\0');
    }
    std::string chunks = aiff_chunk("MARK", list) + instrument + aiff_chunk("ID3 ", id3);
    if (chunks.empty()) return;
    const std::int64_t end = os::seek(file.get(), 0, SEEK_END);
    if (end % 2 != 0) chunks.insert(0, 1, '\0');
    const std::int64_t size = end + std::ssize(chunks) - 8;
    if (size >> 32 != 0) throw FileError{name, "AIFF cannot hold more than 4 GB; use .wav or .caf"};
    file.write_at(end, chunks, name);
    file.write_at(4, big_endian(size, 4), name);
}

}  // namespace sincline::host
