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

add_library(sincline-opencl OBJECT kernels.cpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Kernels are compiled at run time, so each .h and .cl file becomes a string in FOLDER/sources.hpp,
# such as driver_sources::move_cl.
function(opencl_folder folder)
  set(texts "")
  foreach(file ${ARGN})
    if(file MATCHES "\\.cpp$")
      target_sources(sincline-opencl PRIVATE ${folder}/${file})
    else()
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
      file(READ ${folder}/${file} text)
      cmake_path(GET file FILENAME name)
      string(MAKE_C_IDENTIFIER ${name} name)
      string(APPEND texts "inline constexpr const char* ${name} = R\"cl(${text})cl\";\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/gpu/opencl/${folder}/sources.hpp @ONLY
    CONTENT "#pragma once\nnamespace sincline::detail::opencl::@folder@_sources {\n@texts@}\n")
endfunction()

opencl_folder(driver api.cpp context.cpp device.cpp disk_cache.cpp interop.cpp limits.cpp memory.cpp
  move.cpp program.cpp queue.cpp runtime.cpp tasks.cpp transfers.cpp tuning.cpp
  tasks.h common.cl samples.cl move.cl)
opencl_folder(amp amps.cpp kernels.cpp program.cpp tasks.h amp.cl)
opencl_folder(branches kernels.cpp tasks.h join.cl)
opencl_folder(convolve batch.cpp kernels.cpp live.cpp program.cpp tasks.h transform.cl convolve.cl)
set(shared ../../../engine/processors/filter)
opencl_folder(filter kernels.cpp tasks.h filter.cl
  ${shared}/section.h ${shared}/state.h ${shared}/float_steps.h ${shared}/scan.h)
opencl_folder(gain kernels.cpp tasks.h gain.cl)
opencl_folder(loudness kernels.cpp tasks.h energy.cl)
opencl_folder(mix kernels.cpp tasks.h mix.cl)
opencl_folder(resample clip_taps.cpp clips.cpp kernels.cpp live.cpp programs.cpp
  tasks.h filter.cl clips.cl)

target_include_directories(sincline-opencl PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
target_include_directories(sincline-opencl SYSTEM PRIVATE ${generated} ${OPENCL_INCLUDE_DIR})
# Tasks are C structs, which cannot say that the fields left out are 0.
sincline_gnu_options(sincline-opencl -Wno-missing-field-initializers)

target_sources(sincline PRIVATE $<TARGET_OBJECTS:sincline-opencl>)
