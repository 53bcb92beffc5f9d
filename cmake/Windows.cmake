# Cross-builds for 64-bit Windows with MinGW. `./dev windows` builds the libraries first.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# The compiler's own libraries go inside, so that a plugin meets no other release of them in a host.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
endforeach()
include(${CMAKE_CURRENT_LIST_DIR}/OwnRoot.cmake)
# It holds a mended header of the compiler's, which every file must see.
include_directories(SYSTEM ${SINCLINE_ROOT}/include)
