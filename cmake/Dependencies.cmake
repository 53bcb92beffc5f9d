# Finds the libraries that the engine is built with, and names at once all that are missing.

find_package(Threads REQUIRED)
find_package(hwy CONFIG QUIET)
find_package(nlohmann_json 3.9 CONFIG QUIET)
find_package(ZLIB QUIET)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
find_path(SPSC_QUEUE_INCLUDE_DIR readerwriterqueue/readerwriterqueue.h)
# Version 1.0.4 moved its headers down a folder.
find_path(MPMC_QUEUE_INCLUDE_DIR blockingconcurrentqueue.h
  PATH_SUFFIXES concurrentqueue concurrentqueue/moodycamel)

set(needs hwy_FOUND nlohmann_json_FOUND DLPACK_INCLUDE_DIR SPSC_QUEUE_INCLUDE_DIR
  MPMC_QUEUE_INCLUDE_DIR ZLIB_FOUND)
set(packages libhwy-dev nlohmann-json3-dev libdlpack-dev libreaderwriterqueue-dev
  libconcurrentqueue-dev zlib1g-dev)
if(SINCLINE_PYTHON AND SINCLINE_WHEEL_PYTHON)
  include(${CMAKE_CURRENT_LIST_DIR}/WheelPython.cmake)
elseif(SINCLINE_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  list(APPEND needs Python_FOUND)
  list(APPEND packages python3-dev)
endif()

set(missing "")
foreach(need package IN ZIP_LISTS needs packages)
  if(NOT ${need})
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Sincline is built with libraries that were not found. On Debian or Ubuntu:\n"
    "  sudo apt-get install${missing}")
endif()
