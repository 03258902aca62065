# libseccomp compiles the seccomp filters at build time, so it is not a runtime dependency.

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5)
    add_executable(generate-filters ${CMAKE_CURRENT_LIST_DIR}/linux/generate/seccomp_programs.c)
    target_link_libraries(generate-filters PRIVATE PkgConfig::seccomp)
    set_target_properties(generate-filters PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    add_custom_command(OUTPUT filters.c COMMAND generate-filters filters.c DEPENDS generate-filters)
    target_sources(mrw_core PRIVATE ${PROJECT_BINARY_DIR}/filters.c)
endif()
