#include "host/audio_file/tags.hpp"

#include "host/audio_file/audio_end.hpp"
#include "host/audio_file/tag_stream.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <taglib/apefooter.h>
#include <taglib/apetag.h>
#include <taglib/attachedpictureframe.h>
#include <taglib/fileref.h>
#include <taglib/flacfile.h>
#include <taglib/id3v1tag.h>
#include <taglib/id3v2header.h>
#include <taglib/id3v2tag.h>
#include <taglib/mp4file.h>
#include <taglib/tpropertymap.h>
#include <taglib/xiphcomment.h>

#include <algorithm>
#include <memory>

namespace sincline::host {
namespace {

namespace tl = TagLib;
using Id3Picture = tl::ID3v2::AttachedPictureFrame;

tl::ByteVector to_bytes(std::string_view bytes) {
    return {bytes.data(), static_cast<unsigned>(bytes.size())};
}

std::string from_bytes(const tl::ByteVector& bytes) {
    return {bytes.begin(), bytes.end()};
}

/// Old WAV and AIFF files have Latin-1.
tl::String to_text(const std::string& text) {
    return {as_utf8(text), tl::String::UTF8};
}

/// TagLib calls the software ENCODING in ID3, and Vorbis comments call it ENCODER.
tl::PropertyMap to_properties(const Tags& tags, const char* software = "ENCODER") {
    tl::PropertyMap properties;
    for (const auto& [key, values] : tags) {
        for (const std::string& value : values) {
            properties[key == "ENCODER" ? software : to_text(key)].append(to_text(value));
        }
    }
    return properties;
}

Tags from_properties(const tl::PropertyMap& properties) {
    Tags tags;
    for (const auto& [key, values] : properties) {
        for (const tl::String& value : values) {
            if (value.isEmpty()) continue;
            tags[key == "ENCODING" ? "ENCODER" : key.to8Bit(true)].push_back(value.to8Bit(true));
        }
    }
    return tags;
}

/// The tags of `more` win.
void add_over(Tags& tags, Tags more) {
    more.merge(tags);
    tags = std::move(more);
}

/// A tag apart from any file.
class LooseId3 final : public tl::ID3v2::Tag {
public:
    explicit LooseId3(std::string_view bytes) {
        if (id3_bytes(bytes) == 0) return;
        header()->setData(to_bytes(bytes.substr(0, 10)));
        if (header()->tagSize() > 0) parse(to_bytes(bytes.substr(10, header()->tagSize())));
    }
};

/// Any TagLib file, for tags that lie at known places in it.
class BareFile final : public tl::File {
public:
    explicit BareFile(tl::IOStream* stream) : tl::File{stream} {}

    [[nodiscard]] tl::Tag* tag() const override { return nullptr; }
    [[nodiscard]] tl::AudioProperties* audioProperties() const override { return nullptr; }
    bool save() override { return false; }
};

template <class Frame>
Picture picture_of(const Frame& frame, const tl::ByteVector& data) {
    return {from_bytes(data), frame.mimeType().to8Bit(true), frame.description().to8Bit(true),
            static_cast<int>(frame.type())};
}

/// The new frame is for a tag to own.
template <class Frame>
Frame* new_picture(const Picture& picture) {
    constexpr int last_type = 20;
    auto frame = std::make_unique<Frame>();
    frame->setMimeType(to_text(picture.mime_type));
    frame->setDescription(to_text(picture.description));
    const int type = picture.type >= 0 && picture.type <= last_type ? picture.type : 0;
    frame->setType(static_cast<decltype(frame->type())>(type));
    if constexpr (std::is_same_v<Frame, Id3Picture>) {
        frame->setTextEncoding(tl::String::UTF8);
        frame->setPicture(to_bytes(picture.data));
    } else {
        frame->setData(to_bytes(picture.data));
    }
    return frame.release();
}

void take_pictures(const tl::List<tl::FLAC::Picture*>& pictures, AudioInfo& info) {
    if (!pictures.isEmpty()) info.pictures.clear();
    for (const tl::FLAC::Picture* picture : pictures) {
        info.pictures.push_back(picture_of(*picture, picture->data()));
    }
}

/// MP3 and raw AAC have ID3v2 at the start, and APE and ID3v1 at the end.
void read_stream_tags(InputFile& file, TagStream& stream, AudioInfo& info) {
    BareFile bare{&stream};
    const EndTags tags = find_end_tags(file, file.size().value_or(0));
    info.tags.clear();
    if (tags.id3v1)
        info.tags = from_properties(
            tl::ID3v1::Tag{&bare, static_cast<TagStream::Offset>(*tags.id3v1)}.properties());
    if (tags.ape_footer)
        add_over(info.tags, from_properties(tl::APE::Tag{
                                &bare, static_cast<TagStream::Offset>(*tags.ape_footer)}
                                                .properties()));
    constexpr std::int64_t most_bytes = 32 << 20;
    const std::int64_t bytes = id3_bytes(file.peek(0, 10));
    if (bytes > most_bytes) info.unread.emplace_back("an ID3 tag of over 32 MB");
    if (bytes <= most_bytes) info.id3 = file.peek(0, static_cast<std::size_t>(bytes));
    read_id3(info);
}

void set_mp4_covers(tl::MP4::Tag& tag, const std::vector<Picture>& pictures) {
    using Cover = tl::MP4::CoverArt;
    tl::MP4::CoverArtList covers;
    for (const Picture& picture : pictures) {
        const std::string& type = picture.mime_type;
        covers.append(Cover{type == "image/png"   ? Cover::PNG
                            : type == "image/gif" ? Cover::GIF
                            : type == "image/bmp" ? Cover::BMP
                                                  : Cover::JPEG,
                            to_bytes(picture.data)});
    }
    if (!covers.isEmpty()) tag.setItem("covr", covers);
}

constexpr std::string_view freeform = "----:com.apple.iTunes:";

void set_mp4_tags(tl::MP4::Tag& tag, Tags tags) {
    // MP4 holds a number and its total as one.
    for (const auto& [number, total] :
         {std::pair{"TRACKNUMBER", "TRACKTOTAL"}, {"DISCNUMBER", "DISCTOTAL"}}) {
        if (!tags.contains(number) || !tags.contains(total)) continue;
        std::string& text = tags[number].front();
        if (text.find('/') == std::string::npos) text += '/' + tags.extract(total).mapped().front();
    }
    tags.erase("ENCODER");  // The muxer has named itself.
    for (const auto& [key, values] : tag.setProperties(to_properties(tags))) {
        tag.setItem(std::string{freeform} + key, values);
    }
}

void take_mp4_tags(const tl::MP4::Tag& tag, AudioInfo& info) {
    // TagLib's older releases call the software ENCODEDBY.
    if (tag.contains("\251too")) {
        const std::string software = tag.item("\251too").toStringList().toString().to8Bit(true);
        std::erase_if(info.tags,
                      [&](const auto& entry) { return entry.second.front() == software; });
        info.tags["ENCODER"] = {software};
    }
    const tl::PropertyMap properties = tag.properties();
    for (const tl::String& name : properties.unsupportedData()) {
        if (!name.startsWith(std::string{freeform})) continue;
        tl::PropertyMap entry;
        entry[name.substr(freeform.size())] = tag.item(name).toStringList();
        info.tags.merge(from_properties(entry));
    }
}

/// Those of FFmpeg's `tags` that TagLib has under no name, as it knows only Microsoft's own.
Tags other_asf_tags(Tags tags, const tl::PropertyMap& known) {
    std::erase_if(tags, [&](const auto& tag) {
        const tl::String key = to_text(tag.first);
        const auto is_same = [&](const tl::String& name) { return name.upper() == key; };
        if (key == "PUBLISHER") return known.contains("LABEL");
        return key.find("/") >= 0 && std::ranges::none_of(known.unsupportedData(), is_same);
    });
    return tags;
}

}  // namespace

void read_id3(AudioInfo& info) {
    if (info.id3.empty()) return;
    const LooseId3 tag{info.id3};
    add_over(info.tags, from_properties(tag.properties()));
    if (!tag.frameList("APIC").isEmpty()) info.pictures.clear();
    for (const tl::ID3v2::Frame* frame : tag.frameList("APIC")) {
        if (const auto* picture = dynamic_cast<const Id3Picture*>(frame)) {
            info.pictures.push_back(picture_of(*picture, picture->picture()));
        }
    }
}

void read_tags(InputFile& file, std::string_view demuxer, AudioInfo& info) {
    TagStream stream{file.seekable(), file.name()};
    if (!stream.is_within_reach()) return;
    if (is_among(" mp3 aac ", demuxer)) read_stream_tags(file, stream, info);
    if (is_among(" flac ogg mov asf wv ape tta mpc8 ", demuxer)) {
        const tl::FileRef opened{&stream, false};
        if (!opened.isNull() && opened.tag()) {
            const tl::PropertyMap properties = opened.file()->properties();
            Tags tags = from_properties(properties);
            if (demuxer == "asf") tags.merge(other_asf_tags(info.tags, properties));
            if (!tags.empty()) info.tags = std::move(tags);
            if (auto* flac = dynamic_cast<tl::FLAC::File*>(opened.file())) {
                take_pictures(flac->pictureList(), info);
            } else if (auto* comment = dynamic_cast<tl::Ogg::XiphComment*>(opened.tag())) {
                take_pictures(comment->pictureList(), info);
            } else if (const auto* mp4 = dynamic_cast<tl::MP4::Tag*>(opened.tag())) {
                take_mp4_tags(*mp4, info);
            }
        }
    }
    stream.check();
}

std::vector<std::string> other_id3_frames(const AudioInfo& info) {
    std::vector<std::string> names;
    if (info.id3.empty()) return names;
    const tl::PropertyMap properties = LooseId3{info.id3}.properties();
    for (const tl::String& entry : properties.unsupportedData()) {
        const std::string name = entry.substr(entry.startsWith("UNKNOWN/") ? 8 : 0, 4).to8Bit();
        // Players' own notes, and those on the old samples, are no loss.
        if (is_among(" APIC PRIV RVA2 RVAD RGAD MLLT ", name)) continue;
        if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return names;
}

std::string render_id3(const AudioInfo& info) {
    LooseId3 tag{info.id3};
    for (const char* stale : {"APIC", "RVA2", "RVAD", "RGAD", "MLLT", "ASPI", "SEEK"}) {
        tag.removeFrames(stale);
    }
    tag.setProperties(to_properties(info.tags, "ENCODING"));
    for (const Picture& picture : info.pictures) tag.addFrame(new_picture<Id3Picture>(picture));
    // A player that reads the old tag may know no later version.
    const bool is_older = info.id3.size() > 3 && info.id3[3] < 4;
    return from_bytes(tag.render(is_older ? tl::ID3v2::v3 : tl::ID3v2::v4));
}

void write_tags(const Descriptor& file, const std::string& name, const FileType& type,
                const AudioInfo& info) {
    TagStream stream{file, name};
    if (type.tag_style() == TagStyle::mp3) {
        stream.insert(to_bytes(render_id3(info)), 0, 0);
        return stream.check();
    }
    if (!stream.is_within_reach()) return warn(name + ": is too large to be given its tags");
    tl::FileRef opened{&stream, false};
    if (auto* mp4 = opened.isNull() ? nullptr : dynamic_cast<tl::MP4::Tag*>(opened.tag())) {
        set_mp4_tags(*mp4, info.tags);
        set_mp4_covers(*mp4, info.pictures);
    } else if (!opened.isNull()) {
        opened.file()->setProperties(to_properties(info.tags));
        auto* flac = dynamic_cast<tl::FLAC::File*>(opened.file());
        auto* comment = dynamic_cast<tl::Ogg::XiphComment*>(opened.tag());
        for (const Picture& picture : info.pictures) {
            if (flac) {
                flac->addPicture(new_picture<tl::FLAC::Picture>(picture));
            } else if (comment) {
                comment->addPicture(new_picture<tl::FLAC::Picture>(picture));
            }
        }
    }
    const bool is_saved = !opened.isNull() && opened.save();
    stream.check();
    if (!is_saved) throw FileError{name, "cannot write its tags"};
}

}  // namespace sincline::host
