# mrw-acl-run.exe is a separate project, because it targets Windows.
cmake_minimum_required(VERSION 4.4)
project(mrw-acl-run C)

if(NOT MINGW)
  message(FATAL_ERROR "The runner requires MinGW-w64. To cross-compile, pass --toolchain mingw-w64.cmake")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(../../cmake/compiler.cmake)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_USE_RESPONSE_FILE_FOR_INCLUDES OFF) # clang-tidy reads the commands
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
add_compile_options(-Wall -Wextra -Werror -fstack-protector-strong)
# Linked statically, the program depends only on system DLLs.
add_link_options(-municode -static -fstack-protector-strong
                 LINKER:--dynamicbase,--high-entropy-va,--nxcompat)

add_library(windows_runner STATIC acl.c command.c dacl.c directory.c error.c grant_set.c options.c
            path.c sid.c spawn.c temp_directory.c token.c wide_string.c)
target_include_directories(windows_runner PUBLIC . ..)
target_link_libraries(windows_runner PUBLIC advapi32 bcrypt)

add_executable(mrw-acl-run main.c)
target_link_libraries(mrw-acl-run PRIVATE windows_runner)
install(TARGETS mrw-acl-run)

enable_testing()
add_subdirectory(../../tests/windows tests)
