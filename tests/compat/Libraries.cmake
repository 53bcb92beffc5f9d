# Tells TARGET where the drop-in and the system's libsamplerate are. It loads both as it runs.
function(sincline_load_samplerates target)
  find_library(SYSTEM_SAMPLERATE samplerate REQUIRED)
  target_compile_definitions(${target} PRIVATE
    SINCLINE_SYSTEM_SAMPLERATE="${SYSTEM_SAMPLERATE}"
    SINCLINE_DROP_IN="$<TARGET_FILE:sincline-samplerate>")
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(${target} sincline-samplerate)
endfunction()
