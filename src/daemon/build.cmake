# The daemon is a separate executable, since each shared library would add to the startup time of
# every command. libuv is linked statically if its archive exists.

pkg_check_modules(uv REQUIRED libuv)
find_library(MRW_UV_LIBRARY NAMES libuv_a.a libuv.a uv HINTS ${uv_LIBRARY_DIRS} REQUIRED)
target_include_directories(mrw_server SYSTEM PUBLIC ${uv_INCLUDE_DIRS})
target_link_libraries(mrw_server PUBLIC ${MRW_UV_LIBRARY})

if(NOT APPLE)
    pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto>=3)
    target_link_libraries(mrw_server PRIVATE PkgConfig::crypto)
endif()

# mrw finds the daemon by one relative path, in the build tree and in any install prefix.
set(command ${CMAKE_INSTALL_FULL_BINDIR}/mrw)
set(daemon ${CMAKE_INSTALL_FULL_LIBEXECDIR}/mrw/mrw-daemon)
file(RELATIVE_PATH to_daemon ${command} ${daemon})
file(RELATIVE_PATH to_command ${daemon} ${command})
set_property(SOURCE src/cli/commands/daemon.c APPEND PROPERTY COMPILE_DEFINITIONS
    MRW_COMMAND_TO_DAEMON="${to_daemon}" MRW_DAEMON_TO_COMMAND="${to_command}")
get_filename_component(directory ${PROJECT_BINARY_DIR}/bin/mrw/${to_daemon}/.. ABSOLUTE)

add_executable(mrw-daemon src/cli/daemon_main.c src/cli/output.c)
target_link_libraries(mrw-daemon PRIVATE mrw_server mrw_core)
set_target_properties(mrw-daemon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${directory})
add_dependencies(mrw mrw-daemon)
install(TARGETS mrw-daemon DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/mrw)

# To start the daemon, a test program runs the mrw in its own directory, like an installed host.
if(MRW_TESTS)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    file(CREATE_LINK ../../bin/mrw ${PROJECT_BINARY_DIR}/tests/bin/mrw SYMBOLIC)
endif()
