# Added by src/windows_runner/CMakeLists.txt. On Windows the real write tests run; under Wine, which does
# not restrict tokens, a test that the runner refuses to start replaces them.
add_executable(probe probe.c)
target_link_libraries(probe PRIVATE windows_runner)

add_library(harness OBJECT harness.c)
target_link_libraries(harness PUBLIC windows_runner)

foreach(name acl arguments directories sids spawn unrestricted writes)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE harness)
endforeach()

if(CMAKE_CROSSCOMPILING)
  set(platform_test unrestricted)
else()
  set(platform_test writes)
endif()
foreach(name acl arguments directories sids spawn ${platform_test})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endforeach()
