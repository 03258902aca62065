# A host that uses mrw as an installed package. It is built with the distribution's older compiler
# and CMake, to verify that the package requires neither GCC 16 nor CMake 4.4.
cmake_minimum_required(VERSION 3.16)
project(host C)

find_package(mrwfence 0.1 REQUIRED)

add_executable(host host.c)
target_link_libraries(host PRIVATE mrw::mrwfence)

add_executable(static-host host.c)
target_link_libraries(static-host PRIVATE mrw::mrwfence_static)
