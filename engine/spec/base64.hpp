// Base64, as in RFC 4648, with padding.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sincline::detail::spec {

[[nodiscard]] std::string to_base64(std::string_view bytes);

/// Nothing if it is not base64.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace sincline::detail::spec
