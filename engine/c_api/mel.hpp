#pragma once

#include <sincline/c/mel.h>
#include <sincline/mel.hpp>

namespace sincline::detail::c_api {

[[nodiscard]] sincline_mel_recipe to_c(const MelRecipe& recipe) noexcept;

}  // namespace sincline::detail::c_api
