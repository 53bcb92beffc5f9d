# Compiles the files of each folder as one, since parsing and optimising the same templates again is
# most of a small file's cost. SINCLINE_MERGE is for the project's own checks: ./dev sets it, and
# names in SINCLINE_APART the folders whose files clash.

function(sincline_merge_below folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "INTERFACE_LIBRARY|UTILITY")
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # Both warn of what merging itself causes. The other builds check for them.
    target_compile_options(${target} PRIVATE -Wno-shadow
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE group)
      cmake_path(GET group PARENT_PATH group)
      string(MAKE_C_IDENTIFIER "${group}" group)
      # Highway's kernels include themselves, once for each instruction set. The tests have a
      # precompiled header instead.
      file(STRINGS ${source} kernel REGEX "foreach_target")
      if(NOT kernel AND NOT group MATCHES ^tests AND NOT group IN_LIST SINCLINE_APART)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target}
          PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below ${folders})
    sincline_merge_below(${below})
  endforeach()
endfunction()

sincline_merge_below(${PROJECT_SOURCE_DIR})
