// A libFuzzer target: any bytes are either refused with a FormatError, or load and generate.
//
// With clang, configure with -DSINCLINE_SANITIZE=address,undefined,fuzzer-no-link, build
// sincline-fuzz-generator, and run it on a folder with a copy of tests/fixtures/*.safetensors.
// What begins as a NumPy file does goes to that parser instead.
#include <sincline/generator.hpp>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "host/cli/generate/npy.hpp"

using namespace sincline;

namespace {

void generate(const GeneratorModel& model) {
    const GeneratorInfo& info = model.info();
    Generator generator{model, {.threads = 1}};
    const StreamId ids[] = {generator.add()};
    std::vector<float> input(3L * info.layers * 2 * info.residual_channels, 0.5F);
    if (info.mel) input = mel_features(*info.mel, std::vector<float>(info.mel->hop + 1, 0.5F));
    GeneratorChunk chunk;
    (info.mel ? chunk.mel : chunk.conditioning) = {.data = input.data(),
                                                   .frames = std::ssize(input)};
    const Array codes = generator.run(ids, chunk).codes;
    for (Frames t = 0; t < codes.view().frames; ++t) {
        const std::int32_t code = static_cast<const std::int32_t*>(codes.host_data())[t];
        if (code < 0 || code >= info.classes) std::abort();
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        if (size > 0 && data[0] == 0x93) {
            const std::string_view text{reinterpret_cast<const char*>(data), size};
            if (host::parse_mel_npy(text, 3).size() % 3 != 0) std::abort();
            return 0;
        }
        generate(GeneratorModel::parse(std::as_bytes(std::span{data, size})));
    } catch (const FormatError&) {
        return 0;
    }
    return 0;
}
