// The shipped model lies in the library, so no install or wheel has a path to get wrong. It has
// this file to itself, so that a static link takes it only if it is used.
#include <sincline/generator_model.hpp>

#include <bit>
#include <cstdint>

namespace sincline {

GeneratorModel GeneratorModel::shipped() {
    static_assert(std::endian::native == std::endian::little);
    static constexpr std::uint64_t words[] = {
#include SINCLINE_VOICE
    };
    return parse(std::as_bytes(std::span{words}).first(SINCLINE_VOICE_BYTES));
}

}  // namespace sincline
