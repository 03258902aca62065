# The DSH bundle, share/mrw/mrw-dsh.tgz. It is built only if the C headers of Node.js 26 are found.

function(mrw_validate_node_headers result_variable directory)
    file(STRINGS ${directory}/node_version.h definition REGEX "^#define NODE_MAJOR_VERSION ")
    string(REGEX MATCH "[0-9]+" major_version "${definition}")
    if(NOT major_version GREATER_EQUAL 26)
        set(${result_variable} FALSE PARENT_SCOPE)
    endif()
endfunction()

find_program(node_executable node NO_CACHE)
get_filename_component(node_prefix "${node_executable}/../.." ABSOLUTE)
find_path(MRW_NODE_HEADERS node_version.h HINTS ${node_prefix}/include PATH_SUFFIXES node
    VALIDATOR mrw_validate_node_headers)
if(NOT MRW_NODE_HEADERS OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    message(STATUS "Skipping the DSH bundle: it requires Linux and the C headers of Node.js 26")
    return()
endif()

set(dsh_source ${CMAKE_CURRENT_LIST_DIR})
set(dsh_build ${PROJECT_BINARY_DIR}/dsh)

add_library(mrw_node MODULE ${dsh_source}/addon/addon.c ${dsh_source}/addon/bindings.c)
target_include_directories(mrw_node SYSTEM PRIVATE ${MRW_NODE_HEADERS})
target_compile_options(mrw_node PRIVATE -Wno-missing-prototypes) # NAPI_MODULE_INIT has no prototype
target_link_libraries(mrw_node PRIVATE mrwfence_static PkgConfig::cjson)
target_link_options(mrw_node PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(mrw_node PROPERTIES PREFIX "" OUTPUT_NAME mrw SUFFIX .node
    LIBRARY_OUTPUT_DIRECTORY ${dsh_build} SKIP_BUILD_RPATH ON)

file(RELATIVE_PATH dsh_executable_from_archive ${CMAKE_INSTALL_FULL_DATADIR}/mrw
    ${CMAKE_INSTALL_FULL_BINDIR}/mrw)
configure_file(${dsh_source}/package.json.in ${dsh_build}/package.json @ONLY)

file(GLOB dsh_scripts CONFIGURE_DEPENDS ${dsh_source}/lib/* ${dsh_source}/panel/*)
set(dsh_files $<TARGET_FILE:mrw_node> ${dsh_build}/package.json ${dsh_source}/cordis.patch.yml
    ${PROJECT_SOURCE_DIR}/LICENSE)
add_custom_command(OUTPUT ${dsh_build}/mrw-dsh.tgz
    COMMAND ${CMAKE_COMMAND} -E rm -rf package
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${dsh_source}/lib package/lib
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${dsh_source}/panel package/panel
    COMMAND ${CMAKE_COMMAND} -E copy ${dsh_files} package
    COMMAND ${CMAKE_COMMAND} -E tar czf mrw-dsh.tgz --format=gnutar package
    DEPENDS ${dsh_files} ${dsh_scripts}
    WORKING_DIRECTORY ${dsh_build})
add_custom_target(mrw_dsh ALL DEPENDS ${dsh_build}/mrw-dsh.tgz)
install(FILES ${dsh_build}/mrw-dsh.tgz DESTINATION ${CMAKE_INSTALL_DATADIR}/mrw)
