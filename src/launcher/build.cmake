# Installs mrw. If musl is available, bin/mrw is the launcher and the full executable is in libexec.

set(launcher ${CMAKE_INSTALL_FULL_BINDIR}/mrw)
set(program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/mrw/mrw)
file(RELATIVE_PATH to_program ${launcher} ${program})
file(RELATIVE_PATH to_launcher ${program} ${launcher})
set_property(SOURCE src/base/os_linux.c src/launcher/main.c APPEND PROPERTY COMPILE_DEFINITIONS
    MRW_LAUNCHER_TO_PROGRAM="${to_program}" MRW_PROGRAM_TO_LAUNCHER="${to_launcher}")

set(MRW_MUSL ${CMAKE_SYSTEM_PROCESSOR}-linux-musl CACHE STRING
    "musl's subdirectory of /usr/lib and /usr/include; OFF disables the launcher")
if(MRW_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT EXISTS /usr/lib/${MRW_MUSL}/libc.a)
    install(TARGETS mrw)
    return()
endif()

# --gc-sections removes the code that `run` does not reference, including every use of cJSON.
mrw_glob_sources(sources base json config policy protocol client fence sandbox supervisor)
list(REMOVE_ITEM sources src/client/autostart.c)
add_library(mrw_launcher_objects OBJECT ${sources} ${PROJECT_BINARY_DIR}/filters.c
    src/lib/error.c src/lib/listing.c src/lib/moved_primary.c src/lib/workspace.c
    src/cli/command.c src/cli/output.c src/cli/parse.c src/cli/workspace_discovery.c src/cli/commands/run.c
    src/cli/commands/supervise_linux.c)
add_dependencies(mrw_launcher_objects mrw_core)
set_target_properties(mrw_launcher_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(mrw_launcher_objects SYSTEM PUBLIC /usr/include/${MRW_MUSL} ${cjson_INCLUDE_DIRS})
target_compile_options(mrw_launcher_objects PUBLIC -fPIE -ffunction-sections -fdata-sections
    "SHELL:-include launcher/musl_compat.h")

# Adds a launcher that runs from the build tree: `prefix`/bin/mrw, with a symlink to the full executable.
function(mrw_add_launcher target prefix)
    mrw_glob_sources(sources launcher)
    add_executable(${target} ${sources} ${ARGN})
    target_link_libraries(${target} PRIVATE mrw_launcher_objects)
    # The stack size is for musl's threads, whose default is too small for the supervisor's.
    target_link_options(${target} PRIVATE -static-pie -B/usr/lib/${MRW_MUSL} -L/usr/lib/${MRW_MUSL}
        LINKER:--gc-sections,-z,stack-size=1048576
        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
    set_property(TARGET ${target} PROPERTY POSITION_INDEPENDENT_CODE) # -pie would undo -static-pie

    set(directory ${PROJECT_BINARY_DIR}/${prefix}/bin)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME mrw RUNTIME_OUTPUT_DIRECTORY ${directory})
    get_filename_component(directory ${directory}/mrw/${to_program}/.. ABSOLUTE)
    file(RELATIVE_PATH link_target ${directory} ${PROJECT_BINARY_DIR}/bin/mrw)
    file(MAKE_DIRECTORY ${directory})
    file(CREATE_LINK ${link_target} ${directory}/mrw SYMBOLIC)
endfunction()

mrw_add_launcher(mrw_launcher launcher)
install(TARGETS mrw_launcher)
install(TARGETS mrw DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/mrw)
