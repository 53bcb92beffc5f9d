# Cross-builds for Linux on 64-bit Arm, with the libraries that `./dev aarch64` builds.
include(${CMAKE_CURRENT_LIST_DIR}/OwnRoot.cmake)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
