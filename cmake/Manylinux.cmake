# Builds for any Linux with glibc 2.28, with the compiler that `./dev wheels` gets from conda-forge.
include(${CMAKE_CURRENT_LIST_DIR}/OwnRoot.cmake)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SINCLINE_ROOT)
set(tools ${SINCLINE_ROOT}/../conda/bin/x86_64-conda-linux-gnu)
cmake_path(NORMAL_PATH tools)
set(CMAKE_C_COMPILER ${tools}-gcc)
set(CMAKE_CXX_COMPILER ${tools}-g++)
set(CMAKE_CUDA_HOST_COMPILER ${tools}-g++)
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc")
# The CUDA toolkit is this machine's own.
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY BOTH)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
