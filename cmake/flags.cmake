# Warnings, hardening and sanitizers, for every target.

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(CheckPIESupported)
check_pie_supported()

include_directories(include src)
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64
    MRW_VERSION="${PROJECT_VERSION}" MRW_INSTALL_BINDIR="${CMAKE_INSTALL_FULL_BINDIR}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -Wformat-security -fstack-protector-strong -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(MRW_WERROR)
    add_compile_options(-Werror)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_compile_options(-fstack-clash-protection)
    add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)
endif()

if(MRW_SANITIZE)
    add_compile_options(-fsanitize=${MRW_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer -g -O1)
    add_link_options(-fsanitize=${MRW_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
