# pip cannot install what the engine is built with, so say at once all that is missing.

find_package(hwy CONFIG QUIET)
find_package(nlohmann_json 3.9 CONFIG QUIET)
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
find_path(MOODYCAMEL_INCLUDE_DIR readerwriterqueue/readerwriterqueue.h)
find_path(CONCURRENTQUEUE_INCLUDE_DIR concurrentqueue/concurrentqueue.h)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)

set(needs hwy_FOUND Python_FOUND MOODYCAMEL_INCLUDE_DIR CONCURRENTQUEUE_INCLUDE_DIR DLPACK_INCLUDE_DIR
  nlohmann_json_FOUND)
set(packages libhwy-dev python3-dev libreaderwriterqueue-dev libconcurrentqueue-dev libdlpack-dev
  nlohmann-json3-dev)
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
