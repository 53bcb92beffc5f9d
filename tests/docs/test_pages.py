"""No sample escapes the tests, and those that are whole files need nothing but what they show."""

import json
import re
from pathlib import Path

import pytest
from linking import BUILD, ROOT, run
from pages import BLOCK, PAGES, samples

INCLUDE = f"-I{ROOT}/engine/include"


@pytest.mark.parametrize("name", PAGES)
def test_each_sample_is_of_a_kind_that_is_run(name):
    text = PAGES[name].read_text()
    # The first two are for diagrams, synopses and output.
    known = {"", "text", "c", "cmake", "cpp", "json", "python", "sh"}
    assert {kind for kind, _ in BLOCK.findall(text)} <= known
    assert not re.search(r"\n\n {4}\S|```", BLOCK.sub("", text)), "a sample is indented"


def test_each_cpp_sample_has_a_test():
    tests = Path(__file__).with_name("samples_test.cpp").read_text()
    assert {"README_1", *re.findall(r'"samples/(\w+)\.inc"', tests)} == set(samples("cpp"))


def output_of(compiler, file, text):
    file.write_text(text)
    program = file.with_suffix("")
    run(*compiler, INCLUDE, file, "-o", program, f"-L{BUILD}/lib", "-lsincline")
    return run(program, LD_LIBRARY_PATH=BUILD / "lib")


def test_the_readmes_program_plays(tmp_path):
    main = """
        #include <cstdio>
        int main() {
            std::vector<float> in(2 * 4410, 0.5F), out(2 * 4800);
            const Frames frames = on_audio(in.data(), 4410, out.data(), 4800);
            std::printf("%d %.3f", static_cast<int>(frames), out.back());
        }"""
    text = samples("cpp")["README_1"] + main
    assert output_of(["c++", "-std=c++20"], tmp_path / "main.cpp", text) == "4800 0.500"


@pytest.mark.parametrize("name", ["streaming_1", "streaming_2", "streaming_3"])
def test_a_whole_file_names_all_its_headers(name, tmp_path):
    (tmp_path / "sample.cpp").write_text(samples("cpp")[name])
    assert run("c++", "-std=c++20", "-fsyntax-only", INCLUDE, tmp_path / "sample.cpp") == ""


def test_the_c_program_resamples(tmp_path):
    assert set(samples("c")) == {"linking_1", "chains_1"}
    text = samples("c")["linking_1"]
    said = output_of(["cc", "-std=c99", "-Wall", "-Werror"], tmp_path / "main.c", text)
    # 480, less the filter's 105 and up to 1.2 ms.
    assert 317 <= int(re.fullmatch(r"no error: (\d+) frames\n", said)[1]) <= 376


def test_the_c_program_runs_a_chain(tmp_path):
    said = output_of(
        ["cc", "-std=c99", "-Wall", "-Werror"], tmp_path / "main.c", samples("c")["chains_1"]
    )
    assert said == "16000 frames\n"


def test_the_stored_chain_loads(tmp_path):
    main = r"""
        #include <sincline/sincline.h>
        #include <stdio.h>
        static const char text[] = STORED;
        int main(void) {
            const float tap = 1;
            const sincline_input taps = {.data = &tap, .channels = 1, .frames = 1};
            const sincline_chain_file hall = {sizeof hall, "hall.wav", &taps, 48000, NULL};
            sincline_chain* chain;
            sincline_chain_create_from_text(text, sizeof text - 1, &hall, 1, &chain);
            printf("%s", chain ? "loaded" : sincline_last_error());
        }""".replace("STORED", json.dumps(samples("json")["chains_1"]))
    assert output_of(["cc"], tmp_path / "main.c", main) == "loaded"


def test_the_list_of_devices_has_the_keys_that_are_shown(fake_sound_card):
    (text,) = (text for name, text in samples("json").items() if name != "chains_1")
    shown, real = json.loads(text), json.loads(run(BUILD / "bin" / "sincline", "devices", "--json"))

    def keys(value):
        if isinstance(value, dict):
            return {key: keys(item) for key, item in value.items()}
        return keys(value[0]) if isinstance(value, list) else None

    assert keys(real) == keys(shown)
