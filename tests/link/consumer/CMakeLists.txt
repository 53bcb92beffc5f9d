# Someone else's project. With REPOSITORY it fetches Sincline, and otherwise it finds an install.
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES ${LANGUAGES})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(sincline GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(sincline)
  # Only to save time: unoptimised, most of the build goes on parsing these.
  target_precompile_headers(sincline PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <complex>
    <functional> <map> <memory> <mutex> <optional> <span> <string> <thread> <variant> <vector>)
  add_executable(from-c-shared main.c)
  target_link_libraries(from-c-shared PRIVATE sincline::shared)
else()
  find_package(Sincline 0.1 REQUIRED)
endif()

add_executable(from-c main.c)
target_link_libraries(from-c PRIVATE sincline::sincline)
if(CXX IN_LIST LANGUAGES)
  add_executable(from-cxx main.cpp)
  target_link_libraries(from-cxx PRIVATE sincline::sincline)
endif()
