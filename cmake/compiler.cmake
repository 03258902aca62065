# Selects C23, and rejects a compiler that is too old. Shared with the Windows runner's project.

# The cross compilers, MinGW-w64 GCC and zig's Clang, are released later than the native ones.
if(CMAKE_CROSSCOMPILING)
    set(minimum_version_GNU 15)
    set(minimum_version_Clang 20)
else()
    set(minimum_version_GNU 16)
    set(minimum_version_Clang 22)
endif()

set(minimum_version "${minimum_version_${CMAKE_C_COMPILER_ID}}")
if(NOT minimum_version OR CMAKE_C_COMPILER_VERSION VERSION_LESS minimum_version)
    message(FATAL_ERROR
        "mrw requires GCC ${minimum_version_GNU} or Clang ${minimum_version_Clang}, but "
        "${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}.\n"
        "Install one of them, and run cmake again with --fresh and with CC set to its path. "
        "On Linux, scripts/try installs GCC 16 from conda-forge if CC is unset.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
