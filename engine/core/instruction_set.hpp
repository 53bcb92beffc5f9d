// Which of the CPU's vector instructions the kernels use.
#pragma once

namespace sincline::detail {

/// [control] Such as "AVX2".
[[nodiscard]] const char* cpu_instruction_set() noexcept;

}  // namespace sincline::detail
