# The bundles and the app, in plugins/ of the build, and their installation for one user.

# Hosts know the plugin by these three, so they can never change.
set(lv2_uri urn:sincline:plugin)
set(codes PLUGIN_MANUFACTURER_CODE Sncl PLUGIN_CODE Sinc)

# JUCE leaves out the formats that a system does not have. It warns of any URI but http's, and so is
# given the real one as a definition, which Debian's JUCE needs in any case.
set(formats VST3 Standalone AU)
# Its description is written by a program that loads it.
if(NOT WIN32 AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND formats LV2)
endif()
juce_add_plugin(Sincline ${codes}
  FORMATS ${formats}
  COMPANY_NAME Sincline
  BUNDLE_ID org.sincline.plugin
  DESCRIPTION "Amp models, impulse responses and sample-rate conversion"
  LV2URI http://sincline.invalid
  VST3_CATEGORIES Fx Distortion
  AU_MAIN_TYPE kAudioUnitType_Effect
  MICROPHONE_PERMISSION_ENABLED TRUE
  MICROPHONE_PERMISSION_TEXT "Sincline plays your instrument through an amp.")
target_compile_definitions(Sincline PUBLIC JucePlugin_LV2URI="${lv2_uri}")
target_link_libraries(Sincline PUBLIC sincline-plugin)
set_target_properties(Sincline PROPERTIES COMPILE_OPTIONS "${juce_options}")

get_target_property(formats Sincline JUCE_ACTIVE_PLUGIN_TARGETS)
foreach(format IN LISTS formats)
  set_target_properties(${format} PROPERTIES COMPILE_OPTIONS "${juce_options}")
  if(MINGW)
    target_link_options(${format} PRIVATE -s LINKER:--gc-sections)
  elseif(NOT APPLE AND NOT WIN32)
    # A host sees only the entry points, and need not have the libraries of unused code. The other
    # two are there for the reasons that cmake/Shared.cmake gives.
    target_link_options(${format} PRIVATE -s
      LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-z,now
      LINKER:-z,nodelete)
  endif()
endforeach()

add_library(sincline-plugin-app OBJECT juce/app.cpp)
target_compile_definitions(sincline-plugin-app PRIVATE SINCLINE_APP_VERSION="${PROJECT_VERSION}")
target_link_libraries(sincline-plugin-app PRIVATE sincline-plugin)
if(SINCLINE_QUICK)
  target_compile_options(sincline-plugin-app PRIVATE -O0)
endif()
target_compile_definitions(Sincline_Standalone PRIVATE JUCE_USE_CUSTOM_PLUGIN_STANDALONE_APP=1)
target_link_libraries(Sincline_Standalone PRIVATE sincline-plugin-app)

# LV2 asks for a reset on activation, which JUCE's wrapper lacks. So a mended copy takes its place.
get_target_property(modules juce::juce_audio_processors INTERFACE_JUCE_MODULE_PATH)
cmake_path(SET client NORMALIZE ${modules}/juce_audio_plugin_client)
if(TARGET Sincline_LV2)
  set(wrapper ${client}/juce_audio_plugin_client_LV2.cpp)
  set_source_files_properties(${wrapper} PROPERTIES HEADER_FILE_ONLY ON)
  if(EXISTS ${client}/LV2/juce_LV2_Client.cpp)
    set(wrapper ${client}/LV2/juce_LV2_Client.cpp)  # In early JUCE 7 the other only includes it.
  endif()
  file(READ ${wrapper} text)
  string(REPLACE "void activate() {}" "void activate() { processor->reset(); }" mended "${text}")
  if(mended STREQUAL text)
    message(FATAL_ERROR "Cannot add the reset to activate() in ${wrapper}. JUCE 7.0.5 and 8.0.6 work.")
  endif()
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/mended_lv2.cpp CONTENT "@mended@" @ONLY)
  target_sources(Sincline_LV2 PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mended_lv2.cpp)
endif()

# publish(FORMAT NAME FOLDER): FOLDER is where hosts look, under the user's home.
function(publish format name folder)
  set(made $<GENEX_EVAL:$<TARGET_PROPERTY:Sincline_${format},JUCE_PLUGIN_ARTEFACT_FILE>>)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(command copy)
  set(kind PROGRAMS)
  if(name MATCHES "\\." AND NOT name MATCHES "\\.exe$")
    set(command copy_directory)
    set(kind DIRECTORY)
    set(permissions USE_SOURCE_PERMISSIONS)
  endif()
  add_custom_command(TARGET Sincline_${format} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${copy}
    COMMAND ${CMAKE_COMMAND} -E ${command} ${made} ${copy})
  install(${kind} ${copy} DESTINATION ${folder} ${permissions} COMPONENT plugin EXCLUDE_FROM_ALL)
endfunction()

if(APPLE)
  publish(VST3 Sincline.vst3 Library/Audio/Plug-Ins/VST3)
  publish(LV2 Sincline.lv2 Library/Audio/Plug-Ins/LV2)
  publish(AU Sincline.component Library/Audio/Plug-Ins/Components)
  publish(Standalone Sincline.app Applications)
elseif(WIN32)
  publish(VST3 Sincline.vst3 VST3)
  publish(Standalone Sincline.exe Sincline)
else()
  publish(VST3 Sincline.vst3 .vst3)
  publish(LV2 Sincline.lv2 .lv2)
  publish(Standalone Sincline .local/bin)
endif()
