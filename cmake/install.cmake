# Install rules. No installed file contains the prefix, so the tree is relocatable.
# The executable is installed by src/launcher/build.cmake.

include(CMakePackageConfigHelpers)

install(TARGETS mrwfence mrwfence_static EXPORT mrwfence
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/mrw TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mrwfence)
install(EXPORT mrwfence NAMESPACE mrw:: FILE mrwfenceConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(mrwfenceConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mrwfenceConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
    ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/mrwfence.pc.in mrwfence.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mrwfence.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
