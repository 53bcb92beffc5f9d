// The shipped model lies in the library, so no install or wheel has a path to get wrong. It has
// this file to itself, so that a static link takes it only if it is used.
#include <sincline/generator_model.hpp>

asm(R"(
    .pushsection .rodata
    .hidden shipped_voice_begin, shipped_voice_end
    .globl shipped_voice_begin, shipped_voice_end
shipped_voice_begin:
    .incbin ")" SINCLINE_VOICE R"("
shipped_voice_end:
    .popsection
)");

extern "C" const std::byte shipped_voice_begin[], shipped_voice_end[];

namespace sincline {

GeneratorModel GeneratorModel::shipped() {
    return parse({shipped_voice_begin, shipped_voice_end});
}

}  // namespace sincline
