"""What a file carries beside its samples: tags, covers, loops and iXML."""

import base64
import json
import struct
from pathlib import Path

import pytest
import soundfile
from support import chunk, ffmpeg, needs_ffmpeg, noise, resample, run, wav_bytes, wav_chunks

COVER = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
TAGS = {
    "title": "Café 音",
    "album_artist": "Many",
    "composer": "Someone",
    "disc": "2",
    "my_own": 'a "b" = c',
}


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagged")
    (folder / "cover.png").write_bytes(COVER)
    soundfile.write(folder / "in.wav", noise(4000), 8000)
    tags = TAGS | {"replaygain_track_gain": "-3 dB"}
    common = [word for pair in tags.items() for word in ["-metadata", "=".join(pair)]]
    cover = ["-map", "0", "-map", "1", "-c:v", "copy", "-disposition:v", "attached_pic", *common]
    ffmpeg(
        *["-i", folder / "in.wav", "-i", folder / "cover.png"],
        *[*cover, folder / "in.flac"],
        *[*cover, "-id3v2_version", "3", "-write_id3v1", "1", folder / "in.mp3"],
        *[*cover, "-write_id3v2", "1", folder / "in.aiff"],
        *["-map", "0", *common, "-b:a", "32k", folder / "in.wma"],
        *["-map", "0", *common, "-attach", folder / "cover.png"],
        *["-metadata:s:t", "mimetype=image/png", "-c:a", "flac", folder / "in.mka"],
    )
    return folder


def carried(name):
    """The tags and the covers' sizes, as ffmpeg finds them."""
    options = ["-v", "error", "-of", "json", "-show_entries", "format_tags:stream_tags:packet"]
    found = json.loads(run(*options, name, program="ffprobe").stdout)
    tags = found["streams"][0].get("tags", {}) | found["format"].get("tags", {})
    covers = [each["size"] for each in found["packets"] if each["codec_type"] == "video"]
    return {key.lower(): value for key, value in tags.items()}, covers


@needs_ffmpeg
@pytest.mark.parametrize(
    ("first", "second"),
    [("flac", each) for each in ["flac", "mp3", "m4a", "ogg", "opus", "wav", "aiff"]]
    + [("mp3", "mp3"), ("aiff", "flac"), ("mka", "flac")],
)
def test_all_tags_and_the_cover_are_kept_there_and_back(tagged, first, second):
    resample(tagged / f"in.{first}", f"out.{second}", "16k")
    resample(f"out.{second}", "back.flac", "8k")
    for name in [f"out.{second}", "back.flac"]:
        tags, covers = carried(name)
        # ffmpeg reads no ID3 tag in a WAV file that also has tags of its own.
        wanted = {"title": TAGS["title"]} if name == "out.wav" else TAGS
        assert {key: tags.get(key) for key in wanted} == wanted
        assert "replaygain_track_gain" not in tags
        assert covers == [str(len(COVER))]
    assert COVER in Path("back.flac").read_bytes()


@needs_ffmpeg
def test_wma_keeps_the_tags_that_microsoft_has_no_name_for(tagged):
    resample(tagged / "in.wma", "out.flac", "16k")
    tags, _ = carried("out.flac")
    assert {key: tags[key] for key in tags.keys() - {"encoder"}} == TAGS


@needs_ffmpeg
def test_an_ape_tag_is_found_before_lyrics():
    item = struct.pack("<II", 4, 0) + b"Mood\0calm"
    ape = item + b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, 0)
    soundfile.write("in.mp3", noise(4000), 8000)
    with open("in.mp3", "ab") as file:
        file.write(ape + b"LYRICSBEGININD0000200000021LYRICS200" + b"TAG" + bytes(125))
    resample("in.mp3", "out.flac", "16k")
    assert carried("out.flac")[0]["mood"] == "calm"


@needs_ffmpeg
def test_tags_reach_a_pipe_and_those_with_no_place_are_named(tagged):
    assert COVER in resample(tagged / "in.flac", "-", "16k", "--type", "flac").stdout
    said = resample(tagged / "in.flac", "out.caf", "16k", warns="could not keep the cover").stderr
    assert "the tag COMPOSER" in said
    assert "TITLE" not in said


def id3(*frames):
    body = b"".join(name + struct.pack(">IH", len(data), 0) + data for name, data in frames)
    return b"ID3\3\0\0" + bytes([0, 0, len(body) >> 7, len(body) & 127]) + body


def test_id3_frames_that_are_not_tags_pass_to_id3_and_are_named_elsewhere():
    cues = b"\0application/x\0\0Cues\0a DJ's own data"
    tag = id3((b"GEOB", cues), (b"TXXX", b"\0REPLAYGAIN_TRACK_PEAK\0001"), (b"TLEN", b"\00099"))
    Path("in.wav").write_bytes(wav_bytes(bytes(4000), after=chunk(b"id3 ", tag)))
    for name in ["out.wav", "out.mp3"]:
        resample("in.wav", name, "16k")
        content = Path(name).read_bytes()
        assert cues in content
        assert b"REPLAYGAIN" not in content
        assert b"TLEN" not in content
    resample("in.wav", "out.flac", "16k", warns="could not keep ID3's GEOB")


def test_tags_at_the_end_of_an_mp3_file_are_tags_and_not_damage():
    soundfile.write("in.mp3", noise(4000), 8000)
    item = struct.pack("<II", 5, 0) + b"Composer\0Byrds"
    footer = b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, 0)
    with open("in.mp3", "ab") as file:
        file.write(item + footer + b"TAG" + b"Caf\xe9".ljust(124, b"\0") + b"\xff")
    resample("in.mp3", "out.flac", "16k")
    assert "TITLE=Café".encode() in Path("out.flac").read_bytes()
    assert b"COMPOSER=Byrds" in Path("out.flac").read_bytes()


@pytest.mark.parametrize("extension", ["flac", "ogg"])
def test_a_tag_in_latin_1_becomes_utf_8(extension):
    tags = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Caf\xe9\0") + chunk(b"IART", b"Me\0"))
    Path("in.wav").write_bytes(wav_bytes(bytes(4000), before=tags))
    resample("in.wav", f"out.{extension}", "16k")
    with soundfile.SoundFile(f"out.{extension}") as file:
        assert (file.title, file.artist) == ("Café", "Me")


def ixml(rate, time, bits):
    return (
        f"<BWFXML><SCENE>8000</SCENE><SPEED><FILE_SAMPLE_RATE>{rate}</FILE_SAMPLE_RATE>"
        f"<AUDIO_BIT_DEPTH>{bits}</AUDIO_BIT_DEPTH>"
        f"<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>{time >> 32}</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>"
        f"<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>{time % 2**32}</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>"
        f"<TIMESTAMP_SAMPLE_RATE>{rate}</TIMESTAMP_SAMPLE_RATE></SPEED></BWFXML>"
    ).encode()


def acid(tempo):
    return struct.pack("<IHHfIHHf", 2, 57, 0x8000, 0, 4, 4, 4, tempo)


@pytest.fixture
def looped():
    chunks = {
        b"smpl": struct.pack("<15I", 0, 0, 125_000, 57, 0, 0, 0, 1, 0, 0, 1, 200, 999, 0, 0),
        b"cue ": struct.pack("<III4sIII", 1, 1, 100, b"data", 0, 0, 100),
        b"LIST": b"adtl" + chunk(b"labl", b"\1\0\0\0verse\0"),
        b"acid": acid(120),
        b"iXML": ixml(8000, 8000 * 80000, 16),
    }
    after = b"".join(chunk(*each) for each in chunks.items())
    Path("in.wav").write_bytes(wav_bytes(bytes(4000), after=after))


def test_ixml_and_tempo_stay_true(looped):
    resample("in.wav", "out.wav", "96k", "--format", "pcm24")
    chunks = wav_chunks(Path("out.wav").read_bytes())
    assert (chunks[b"iXML"], chunks[b"acid"]) == (ixml(96000, 96000 * 80000, 24), acid(120))
    resample("in.wav", "out.wav", "--scale=2")
    assert wav_chunks(Path("out.wav").read_bytes())[b"acid"] == acid(60)


def test_loops_and_cue_points_pass_through_aiff(looped):
    resample("in.wav", "out.aiff", "12k", warns="could not keep ACID's beats, iXML")
    content = Path("out.aiff").read_bytes()
    assert struct.pack(">HIB", 1, 150, 5) + b"verse" in content
    assert struct.pack(">HIB", 3, 1500, 8) + b"end loop" in content
    assert soundfile.info("out.aiff").frames == 1500
    resample("out.aiff", "back.wav", "8k")
    old, new = (wav_chunks(Path(name).read_bytes()) for name in ["in.wav", "back.wav"])
    assert all(new[name] == old[name] for name in [b"smpl", b"cue ", b"LIST"])


def test_markers_that_have_no_place_are_named(looped):
    resample("in.wav", "out.flac", "16k", warns="could not keep cue points, loops and root note")
    assert b"BPM=120" in Path("out.flac").read_bytes()


@needs_ffmpeg
def test_a_games_loop_tags_are_scaled(source):
    ffmpeg("-i", source, "-metadata", "LOOPSTART=200", "-metadata", "LOOPLENGTH=801", "in.flac")
    resample("in.flac", "out.ogg", "16k")
    assert b"LOOPSTART=400" in Path("out.ogg").read_bytes()
    assert b"LOOPLENGTH=1602" in Path("out.ogg").read_bytes()
