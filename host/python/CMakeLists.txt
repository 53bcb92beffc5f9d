execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET NO_CMAKE_FIND_ROOT_PATH)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

if(SINCLINE_WHEEL_PYTHON)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(sincline-python ${abi} NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN sincline
  amp.cpp arrays.cpp bank.cpp batch.cpp chain.cpp convolve.cpp device_stream.cpp engine.cpp
  generate.cpp gil.cpp mel.cpp module.cpp partition.cpp steps.cpp stream.cpp)
get_target_property(nanobind sincline-python LINK_LIBRARIES)
list(FILTER nanobind INCLUDE REGEX ^nanobind)
sincline_gnu_options(${nanobind} -w)
target_include_directories(sincline-python PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(sincline-python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(sincline-python PRIVATE sincline::sincline)
# Frameworks bring a CUDA runtime of their own, and neither may find the other's symbols.
target_link_options(sincline-python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

# The build folder's python/ can go on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/sincline)
set_target_properties(sincline-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
file(GLOB sources CONFIGURE_DEPENDS sincline/*.py sincline/*.pyi sincline/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

install(TARGETS sincline-python LIBRARY DESTINATION sincline COMPONENT python EXCLUDE_FROM_ALL)

# Debian has Highway only as a shared library, so a wheel takes it along, with its licence.
get_target_property(kind hwy::hwy TYPE)
if(kind STREQUAL SHARED_LIBRARY)
  install(FILES $<TARGET_FILE:hwy::hwy> RENAME $<TARGET_SONAME_FILE_NAME:hwy::hwy>
    DESTINATION sincline COMPONENT python EXCLUDE_FROM_ALL)
  install(FILES /usr/share/doc/libhwy-dev/copyright RENAME libhwy.LICENSE OPTIONAL
    DESTINATION sincline COMPONENT python EXCLUDE_FROM_ALL)
endif()

# These are compiled in, so their licences go along too.
foreach(package nlohmann-json3 libconcurrentqueue libreaderwriterqueue)
  install(FILES /usr/share/doc/${package}-dev/copyright RENAME ${package}.LICENSE OPTIONAL
    DESTINATION sincline COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
