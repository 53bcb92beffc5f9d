# Compiler settings that every target of the project shares.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

if(CMAKE_CXX_COMPILER_ID MATCHES "^(GNU|Clang)$")
  set(least_GNU 12)
  set(least_Clang 16)
  set(least ${least_${CMAKE_CXX_COMPILER_ID}})
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS least)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}, "
      "but Sincline needs ${least} or later")
  endif()
endif()
if(SINCLINE_LINKER)
  # Libraries keep the system's linker, since others differ in how they write symbol versions.
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fuse-ld=${SINCLINE_LINKER}>)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Without -ffp-contract=off the compiler may fuse one copy of a loop and not another, and the
# bits would then depend on how a stream is cut.
if(MSVC)
  set(flags /W3 /fp:precise /utf-8 /permissive- /Zc:preprocessor /Zc:__cplusplus /bigobj)
else()
  set(flags -Wall -Wextra -Wshadow -ffp-contract=off)
endif()
if(SINCLINE_WERROR)
  list(APPEND flags $<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
endif()
if(WIN32)
  add_compile_definitions(NOMINMAX _USE_MATH_DEFINES _WIN32_WINNT=0x0A00)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC aligns the stack to only 16 bytes there, and yet spills wider vectors with aligned moves.
  list(APPEND flags -Wa,-muse-unaligned-vector-move)
endif()

# For options that only GCC and Clang know. They all concern speed or warnings.
function(sincline_gnu_options target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE ${ARGN})
  endif()
endfunction()
if(SINCLINE_SANITIZE)
  list(APPEND flags -fsanitize=${SINCLINE_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SINCLINE_SANITIZE})
  # The kernels' one-lane code, as GCC 12 builds it. Emulating four lanes would repeat SSE4's paths.
  add_compile_definitions(HWY_BROKEN_EMU128=1)
  if(NOT SINCLINE_SANITIZE MATCHES address)
    add_compile_definitions("SINCLINE_SKIPPED_TARGETS=(HWY_SSE4|HWY_AVX3)")
  elseif(EXISTS /proc/cpuinfo)
    # A sanitizer sees only what this CPU can run.
    file(STRINGS /proc/cpuinfo avx512 REGEX avx512vl)
    if(NOT avx512)
      add_compile_definitions(SINCLINE_SKIPPED_TARGETS=HWY_AVX3)
    endif()
  endif()
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
