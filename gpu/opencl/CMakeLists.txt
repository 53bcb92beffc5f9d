# Only the headers are needed to build: the loader is opened at run time.
if(SINCLINE_OPENCL)
  find_path(OPENCL_INCLUDE_DIR CL/cl.h)
endif()
if(NOT SINCLINE_OPENCL OR NOT OPENCL_INCLUDE_DIR)
  if(SINCLINE_OPENCL STREQUAL "AUTO")
    message(STATUS "Building without OpenCL, which needs its C headers")
  elseif(SINCLINE_OPENCL)
    message(FATAL_ERROR "SINCLINE_OPENCL=ON needs the OpenCL C headers")
  endif()
  target_sources(sincline PRIVATE absent.cpp)
  return()
endif()

# The driver compiles the kernels, so the library holds their text.
set(texts "")
foreach(file driver/tasks.h driver/common.cl driver/samples.cl driver/move.cl resample/filter.cl
    resample/clips.cl convolve/transform.cl convolve/convolve.cl amp/amp.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  string(APPEND texts "inline constexpr const char* ${name} = R\"cl(${text})cl\";\n")
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/gpu/opencl/sources.hpp @ONLY
  CONTENT "#pragma once\nnamespace sincline::detail::opencl::sources {\n@texts@}\n")

add_library(sincline-opencl OBJECT
  amp/amps.cpp
  amp/kernels.cpp
  convolve/batch.cpp
  convolve/kernels.cpp
  convolve/live.cpp
  driver/api.cpp
  driver/context.cpp
  driver/device.cpp
  driver/disk_cache.cpp
  driver/interop.cpp
  driver/limits.cpp
  driver/memory.cpp
  driver/program.cpp
  driver/queue.cpp
  driver/runtime.cpp
  driver/tasks.cpp
  driver/transfers.cpp
  driver/tuning.cpp
  kernels.cpp
  resample/clip_taps.cpp
  resample/clips.cpp
  resample/kernels.cpp
  resample/live.cpp)
target_include_directories(sincline-opencl PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
target_include_directories(sincline-opencl SYSTEM PRIVATE ${generated} ${OPENCL_INCLUDE_DIR})
# Tasks are C structs, which cannot say that the fields left out are 0.
target_compile_options(sincline-opencl PRIVATE -Wno-missing-field-initializers)

target_sources(sincline PRIVATE $<TARGET_OBJECTS:sincline-opencl>)
