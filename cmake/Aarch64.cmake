# Cross-builds for 64-bit Arm. `./dev aarch64` unpacks the libraries below the build folder, and those
# that are only headers come from this machine.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_PREFIX_PATH ${CMAKE_BINARY_DIR}/root/usr)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
