# For a toolchain whose libraries lie in SINCLINE_ROOT: this machine's own must not be found.
set(SINCLINE_ROOT ${CMAKE_BINARY_DIR}/root CACHE PATH "Where the other system's libraries are")
set(CMAKE_FIND_ROOT_PATH ${SINCLINE_ROOT})
set(CMAKE_PREFIX_PATH ${SINCLINE_ROOT})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${SINCLINE_ROOT}/lib/pkgconfig)
