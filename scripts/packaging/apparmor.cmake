# The AppArmor profile that `mrw doctor` refers to. It contains the executable's path, so it is
# generated at install time. It is installed in the data directory, and is not loaded automatically.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    install(CODE "
        get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
        get_filename_component(executable \"${CMAKE_INSTALL_BINDIR}/mrw\" ABSOLUTE
            BASE_DIR \"\${prefix}\")
        configure_file(\"${CMAKE_CURRENT_LIST_DIR}/apparmor.in\"
            \"${PROJECT_BINARY_DIR}/apparmor/mrw\" @ONLY)")
    install(FILES ${PROJECT_BINARY_DIR}/apparmor/mrw DESTINATION ${CMAKE_INSTALL_DATADIR}/mrw/apparmor)
endif()

# The path of the profile, relative to the executable.
file(RELATIVE_PATH profile ${CMAKE_INSTALL_FULL_BINDIR}/mrw
    ${CMAKE_INSTALL_FULL_DATADIR}/mrw/apparmor/mrw)
set_property(SOURCE src/doctor/checks.c APPEND PROPERTY COMPILE_DEFINITIONS
    MRW_APPARMOR="${profile}")
