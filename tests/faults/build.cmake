# Tests of the library under allocation failure, file descriptor exhaustion and concurrency. The
# allocator is interposed through glibc's internal entry points.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(faults ${CMAKE_CURRENT_LIST_DIR})
    mrw_add_test_program(${faults}/resource-exhaustion.c)
    target_sources(resource-exhaustion PRIVATE ${faults}/calls.c ${faults}/fault_injection.c)
    mrw_add_test_program(${faults}/concurrent-calls.c test_support)
    mrw_add_test(faults/library bash ${faults}/library.sh)
endif()
