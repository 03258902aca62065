# Helper programs for the tests of the Linux providers.

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    mrw_add_test_program(${CMAKE_CURRENT_LIST_DIR}/try-syscall.c)
    mrw_add_test_program(${CMAKE_CURRENT_LIST_DIR}/run-steps.c)
    mrw_add_test_program(${CMAKE_CURRENT_LIST_DIR}/spawn-host.c)
    mrw_add_test_program(${CMAKE_CURRENT_LIST_DIR}/fail-syscalls.c PkgConfig::seccomp)

    # It is preloaded into programs that have no sanitizer.
    add_library(mock-kernel MODULE ${CMAKE_CURRENT_LIST_DIR}/mock-kernel.c)
    target_compile_options(mock-kernel PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
    target_link_options(mock-kernel PRIVATE -fno-sanitize=all)
    target_link_libraries(mock-kernel PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(mock-kernel PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endif()

# The launcher is static and ignores LD_PRELOAD, so this variant links mock-kernel.c in.
if(TARGET mrw_launcher)
    mrw_add_launcher(mock-kernel-launcher launcher/mock-kernel ${CMAKE_CURRENT_LIST_DIR}/mock-kernel.c)
    target_link_options(mock-kernel-launcher PRIVATE LINKER:--wrap=syscall,--wrap=open,--wrap=openat)
    set_target_properties(mock-kernel-launcher PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
