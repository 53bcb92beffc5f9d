# cmake -B build -DCMAKE_PREFIX_PATH=<an install of Sincline> && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(Ducker LANGUAGES CXX)
find_package(sincline CONFIG REQUIRED)
find_package(CUDAToolkit QUIET)

if(CUDAToolkit_FOUND)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "Later GPUs compile its PTX")
  enable_language(CUDA)
  set_source_files_properties(ducker.cpp PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS -std=c++20)
endif()
add_executable(ducker ducker.cpp main.cpp)
target_link_libraries(ducker PRIVATE sincline::sincline)
