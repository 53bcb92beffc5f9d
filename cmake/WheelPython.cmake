# What nanobind would take from FindPython, for the Python at SINCLINE_WHEEL_PYTHON. That one is
# another system's and is never run, so Python_EXECUTABLE need only have nanobind.

set(Python_VERSION 3.12)
set(Python_INTERPRETER_ID Python)
add_executable(Python::Interpreter IMPORTED)
add_library(Python::Module INTERFACE IMPORTED)
add_library(Python::SABIModule INTERFACE IMPORTED)
if(WIN32)
  set(Python_INCLUDE_DIRS ${SINCLINE_WHEEL_PYTHON}/include)
  set(NB_SUFFIX_S .pyd)
  target_link_libraries(Python::SABIModule INTERFACE ${SINCLINE_WHEEL_PYTHON}/libs/python3.lib)
else()
  set(Python_INCLUDE_DIRS ${SINCLINE_WHEEL_PYTHON}/include/python3.12)
  set(NB_SUFFIX_S .abi3.so)
endif()
set(NB_SUFFIX ${NB_SUFFIX_S})
