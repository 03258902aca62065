# The portable tests. On macOS: build the target darwin-tests, then run
# `ctest --label-regex darwin --fixture-exclude-any stage`.

if(APPLE)
    set(units test_base test_context_library test_host_command test_instructions test_library
        test_policy test_write)
    set(scripts import instructions interface roots seatbelt case-insensitive topology)

    add_custom_target(darwin-tests DEPENDS mrw mrwfence fence-operation ${units})
    list(TRANSFORM units PREPEND unit/)
    list(TRANSFORM scripts PREPEND cli/)
    set_tests_properties(${units} ${scripts} PROPERTIES LABELS darwin)
endif()
