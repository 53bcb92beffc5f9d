# What `cmake --install` gives: the shared library, its headers, the two ways to find them, and the
# command line. All of it still works after the prefix is moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS sincline-shared EXPORT sincline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY engine/include/sincline TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sincline RENAME copyright)
install(FILES models/README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sincline RENAME vocoder.md)
if(SINCLINE_HOST)
  install(TARGETS sincline-cli)
endif()

# Named in lower case, the files answer to find_package(Sincline) and find_package(sincline).
set(version_file ${PROJECT_BINARY_DIR}/sincline-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(EXPORT sincline NAMESPACE sincline:: FILE sincline-config.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sincline)
install(FILES ${version_file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sincline)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE headers_from_libdir)
configure_file(${CMAKE_CURRENT_LIST_DIR}/sincline.pc.in sincline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sincline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
