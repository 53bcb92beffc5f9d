# Cross-builds for Apple silicon with Zig's Clang, through the scripts that `./dev macos` writes.
include(${CMAKE_CURRENT_LIST_DIR}/OwnRoot.cmake)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SINCLINE_ROOT)
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${SINCLINE_ROOT}/bin/cc)
set(CMAKE_CXX_COMPILER ${SINCLINE_ROOT}/bin/c++)
set(CMAKE_AR ${SINCLINE_ROOT}/bin/ar CACHE FILEPATH "")
set(CMAKE_RANLIB ${SINCLINE_ROOT}/bin/ranlib CACHE FILEPATH "")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)  # A first link builds the C++ library.
# CMake asks for it, and nothing is installed from here.
set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "")
# Left to choose its alignment, readerwriterqueue includes one of Apple's frameworks.
set(CMAKE_CXX_FLAGS_INIT -DMOODYCAMEL_MAYBE_ALIGN_TO_CACHELINE=)
# With modules, Apple's <math.h> takes a part of <float.h>, and Zig's C++ library hides the rest.
string(APPEND CMAKE_CXX_FLAGS_INIT " -fno-cxx-modules")
