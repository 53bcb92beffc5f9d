# sincline::juce: JUCE's modules, compiled once for every format and for the tests.

find_package(JUCE CONFIG REQUIRED)

add_library(sincline-juce STATIC EXCLUDE_FROM_ALL)
set(juce_libraries juce::juce_audio_utils)
target_compile_definitions(sincline-juce PRIVATE
  JUCE_MODAL_LOOPS_PERMITTED=0
  JUCE_USE_CURL=0
  JUCE_USE_FLAC=0
  JUCE_USE_OGGVORBIS=0
  JUCE_VST3_CAN_REPLACE_VST2=0
  JUCE_WEB_BROWSER=0)
if(JUCE_VERSION VERSION_LESS 8)
  target_compile_definitions(sincline-juce PRIVATE JUCE_DISPLAY_SPLASH_SCREEN=0)  # The GPL allows it.
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  find_path(JACK_INCLUDE_DIR jack/jack.h)
  if(JACK_INCLUDE_DIR)
    target_compile_definitions(sincline-juce PRIVATE JUCE_JACK=1)  # It is loaded on demand.
  endif()
  # Debian's JUCE has no image codecs of its own.
  list(APPEND juce_libraries $<TARGET_NAME_IF_EXISTS:juce::pkgconfig_JUCE_IMG_LINUX_DEPS>)
endif()
if(MINGW)
  find_package(JPEG REQUIRED)
  find_package(PNG REQUIRED)
  list(APPEND juce_libraries JPEG::JPEG PNG::PNG)
  # Debian's JUCE asks for zlib by its bare name.
  get_filename_component(zlib_folder ${ZLIB_LIBRARY_RELEASE} DIRECTORY)
  target_link_directories(sincline-juce INTERFACE ${zlib_folder})
endif()
target_link_libraries(sincline-juce PRIVATE ${juce_libraries})

set(juce_options -w -ffunction-sections -fdata-sections)
if(MINGW)
  set(juce_options -w -Wa,-mbig-obj)
endif()
if(MSVC)
  set(juce_options /w /bigobj)
elseif(SINCLINE_QUICK)
  list(APPEND juce_options -O0)
else()
  list(APPEND juce_options $<$<CONFIG:Release>:-O2>)  # -O3 only adds size and build time.
endif()
set_target_properties(sincline-juce PROPERTIES COMPILE_OPTIONS "${juce_options}")

add_library(sincline::juce INTERFACE IMPORTED GLOBAL)
target_compile_definitions(sincline::juce INTERFACE
  $<TARGET_PROPERTY:sincline-juce,COMPILE_DEFINITIONS>)
target_include_directories(sincline::juce INTERFACE
  $<TARGET_PROPERTY:sincline-juce,INCLUDE_DIRECTORIES>)
# JUCE has a template that nothing uses and that could never compile. Newer releases of Clang
# look inside it, so they are shown a mended copy of its header.
get_target_property(modules juce::juce_audio_processors INTERFACE_JUCE_MODULE_PATH)
cmake_path(SET header NORMALIZE ${modules}/juce_audio_processors/processors/juce_AudioPluginInstance.h)
set(mended ${CMAKE_CURRENT_BINARY_DIR}/mended)
file(READ ${header} text)
string(REPLACE "short channelLayoutList[" "short (&channelLayoutList)[" text "${text}")
file(CONFIGURE OUTPUT ${mended}.h CONTENT "@text@" @ONLY)
file(CONFIGURE OUTPUT ${mended}.yaml CONTENT "{version: 0, use-external-names: false,
  roots: [{type: file, name: '${header}', external-contents: '${mended}.h'}]}")
target_compile_options(sincline::juce INTERFACE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-ivfsoverlay${mended}.yaml>)
if(SINCLINE_PLUGIN_BORROW)
  list(TRANSFORM juce_libraries REPLACE "(.+)" "$<LINK_ONLY:\\1>")
  target_link_libraries(sincline::juce INTERFACE
    ${SINCLINE_PLUGIN_BORROW}/lib/libsincline-juce.a ${juce_libraries})
else()
  target_link_libraries(sincline::juce INTERFACE sincline-juce)
endif()
