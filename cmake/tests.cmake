# Registers the tests by directory. Under root, each test also runs as an unprivileged user.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
execute_process(COMMAND id -u OUTPUT_VARIABLE uid OUTPUT_STRIP_TRAILING_WHITESPACE)
set(tests ${PROJECT_SOURCE_DIR}/tests)

add_test(NAME install COMMAND ${CMAKE_COMMAND} --install . --prefix ${PROJECT_BINARY_DIR}/stage)
set_tests_properties(install PROPERTIES FIXTURES_SETUP stage)

function(mrw_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set(names ${name})
    if(uid EQUAL 0)
        add_test(NAME ${name}:user COMMAND ${tests}/support/as-user ${ARGN})
        list(APPEND names ${name}:user)
    endif()
    set_tests_properties(${names} PROPERTIES ENVIRONMENT MRW_BUILD=${PROJECT_BINARY_DIR}
        FIXTURES_REQUIRED stage SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# Adds an executable in tests/bin, named after `source` and linked with mrw's internal objects.
function(mrw_add_test_program source)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE ${tests})
    target_link_libraries(${name} PRIVATE mrw_app mrw_server mrw_core ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS ${tests}/support/*.c)
add_library(test_support STATIC ${sources} ${tests}/bench/bench.c)
target_include_directories(test_support PRIVATE ${tests})
target_link_libraries(test_support PRIVATE PkgConfig::cjson PkgConfig::cmocka)

file(GLOB sources CONFIGURE_DEPENDS ${tests}/support/programs/*.c ${tests}/bench/bench-*.c)
foreach(source IN LISTS sources)
    mrw_add_test_program(${source} test_support)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS ${tests}/unit/test_*.c)
foreach(source IN LISTS sources)
    mrw_add_test_program(${source} test_support PkgConfig::cmocka)
    get_filename_component(name ${source} NAME_WE)
    mrw_add_test(unit/${name} ${PROJECT_BINARY_DIR}/tests/bin/${name})
endforeach()

set(patterns ${tests}/cli/*.sh ${tests}/parity/*.sh)
if(NOT MRW_SANITIZE) # The hosts are third-party programs, and cannot load a sanitized library.
    list(APPEND patterns ${tests}/hosts/*.sh)
endif()
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${tests} ${patterns})
foreach(script IN LISTS scripts)
    string(REGEX REPLACE "\\.sh$" "" name ${script})
    mrw_add_test(${name} bash ${tests}/${script})
endforeach()
set_tests_properties(parity/suite PROPERTIES COST 100) # The longest test starts first.
