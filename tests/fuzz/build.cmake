# One libFuzzer program for each seed directory. scripts/fuzz enables MRW_FUZZ, with clang; in any
# other build the targets are only compiled, so that they are type-checked and linted.
option(MRW_FUZZ "Link the fuzz targets with libFuzzer" OFF)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/seeds ${CMAKE_CURRENT_LIST_DIR}/seeds/*)
add_custom_target(fuzzers)
foreach(target IN ITEMS fuzz mutate ${targets})
    add_library(fuzz_${target} OBJECT ${CMAKE_CURRENT_LIST_DIR}/${target}.c)
    target_include_directories(fuzz_${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(fuzz_${target} PRIVATE mrw_app mrw_server)
endforeach()

if(MRW_FUZZ)
    foreach(target IN LISTS targets)
        add_executable(fuzz-${target})
        target_link_libraries(fuzz-${target} PRIVATE fuzz_${target} fuzz_fuzz fuzz_mutate mrw_app mrw_server mrw_core)
        target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz-${target})
    endforeach()
endif()
