# The executable and the library. Both are linked from the same object files.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)

# Sets `output_variable` to the C files under the given subdirectories of src, excluding code
# generators and the files of other platforms.
function(mrw_glob_sources output_variable)
    list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
    if(APPLE)
        list(FILTER files EXCLUDE REGEX "/generate/|_linux\\.c$")
    else()
        list(FILTER files EXCLUDE REGEX "/generate/|_darwin\\.c$")
    endif()
    set(${output_variable} ${files} PARENT_SCOPE)
endfunction()

mrw_glob_sources(core_sources base json config policy protocol client fence sandbox context lib)
add_library(mrw_core OBJECT ${core_sources})
target_link_libraries(mrw_core PUBLIC PkgConfig::cjson Threads::Threads ${CMAKE_DL_LIBS})

mrw_glob_sources(app_sources cli supervisor parity doctor hosts/agent hosts/claude)
list(REMOVE_ITEM app_sources src/cli/main.c src/cli/daemon_main.c)
add_library(mrw_app OBJECT ${app_sources})
target_link_libraries(mrw_app PUBLIC mrw_core)

mrw_glob_sources(server_sources daemon)
add_library(mrw_server STATIC ${server_sources})
target_link_libraries(mrw_server PUBLIC PkgConfig::cjson Threads::Threads)

add_executable(mrw src/cli/main.c)
target_link_libraries(mrw PRIVATE mrw_app mrw_core)

add_library(mrwfence SHARED $<TARGET_OBJECTS:mrw_core>)
target_link_libraries(mrwfence PRIVATE PkgConfig::cjson Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(mrwfence PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The archive contains one object in which only the API is global, so that no internal name can
# collide with a host's. Apple's linker localizes hidden symbols during the partial link.
if(NOT APPLE)
    set(localize COMMAND ${CMAKE_OBJCOPY} --localize-hidden mrwfence.o)
endif()
add_custom_command(OUTPUT mrwfence.o
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o mrwfence.o $<TARGET_OBJECTS:mrw_core>
    ${localize}
    DEPENDS mrw_core $<TARGET_OBJECTS:mrw_core>
    COMMAND_EXPAND_LISTS)
add_library(mrwfence_static STATIC ${PROJECT_BINARY_DIR}/mrwfence.o)
target_link_libraries(mrwfence_static INTERFACE ${cjson_LDFLAGS} -pthread ${CMAKE_DL_LIBS})
set_target_properties(mrwfence_static PROPERTIES OUTPUT_NAME mrwfence LINKER_LANGUAGE C)
