# Writes the linker's list of exports, from the symbols of the static library.
# The linker's own patterns cannot say "all of a namespace but its `detail` and the Impl classes".

execute_process(COMMAND ${NM} --defined-only --extern-only ${ARCHIVE}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)

# Mach-O puts an underscore before each name.
if(SYSTEM STREQUAL Darwin)
  string(REGEX REPLACE " ([A-Z]) _" " \\1 " symbols "${symbols}")
endif()

# T leaves out inline functions and templates, which callers compile for themselves.
string(REGEX MATCHALL " T sincline_[a-z0-9_]+" c "${symbols}")
string(REGEX MATCHALL " (T _ZNK?|[A-Z] _ZT[ISV]N)8sincline[A-Za-z0-9_]+" cxx "${symbols}")
list(FILTER cxx EXCLUDE REGEX "6detail|4Impl")

foreach(names c cxx)
  list(TRANSFORM ${names} REPLACE "^ . " "\n    ")
  list(REMOVE_DUPLICATES ${names})
endforeach()

if(SYSTEM STREQUAL Windows)
  # A type is known by its name there, so its tables need not be shared.
  list(FILTER cxx EXCLUDE REGEX " _ZT")
  string(JOIN "" names ${c} ${cxx})
  file(WRITE ${OUTPUT} "EXPORTS${names}\n")
  return()
elseif(SYSTEM STREQUAL Darwin)
  string(JOIN "" names ${c} ${cxx})
  string(REPLACE "    " _ names "${names}")
  file(WRITE ${OUTPUT} "${names}\n")
  return()
endif()

# C++ types may change size from one minor release to the next. With the release in the version's
# name, the loader refuses a C++ program that was built for another, and still runs the C ones.
file(WRITE ${OUTPUT}
  "SINCLINE_C {\n  global:${c};\n  local: *;\n};\n"
  "SINCLINE_CXX_${RELEASE} {\n  global:${cxx};\n};\n")
