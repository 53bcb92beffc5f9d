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
foreach(file tasks.h common.cl samples.cl move.cl filter.cl clips.cl transform.cl convolve.cl amp.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/${file})
  file(READ kernels/${file} text)
  string(MAKE_C_IDENTIFIER ${file} name)
  string(APPEND texts "inline constexpr const char* ${name} = R\"cl(${text})cl\";\n")
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/gpu/opencl/sources.hpp @ONLY
  CONTENT "#pragma once\nnamespace sincline::detail::opencl::sources {\n@texts@}\n")

add_library(sincline-opencl OBJECT
  amps.cpp
  api.cpp
  bulk.cpp
  clip_taps.cpp
  clips.cpp
  context.cpp
  convolve_batch.cpp
  convolve_live.cpp
  device.cpp
  disk_cache.cpp
  interop.cpp
  limits.cpp
  memory.cpp
  program.cpp
  queue.cpp
  resample.cpp
  tasks.cpp
  transfers.cpp
  tuning.cpp)
target_include_directories(sincline-opencl PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
target_include_directories(sincline-opencl SYSTEM PRIVATE ${generated} ${OPENCL_INCLUDE_DIR})
# Tasks are C structs, which cannot say that the fields left out are 0.
target_compile_options(sincline-opencl PRIVATE -Wno-missing-field-initializers)

target_sources(sincline PRIVATE $<TARGET_OBJECTS:sincline-opencl>)
target_link_libraries(sincline PRIVATE ${CMAKE_DL_LIBS})
