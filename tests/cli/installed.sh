#!/usr/bin/env bash
# Tests the installed files: the command reference, the manual page, the headers and the ELF properties.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

readonly MANUAL_PAGE=$MRW_BUILD/stage/share/man/man1/mrw.1

test_committed_reference_matches_generated_reference() {
    diff -u "$MRW_SOURCE/docs/commands.md" "$MRW_BUILD/share/commands.md" ||
        fail_test "docs/commands.md is outdated; run: cmake --build build --target update-docs"
}

test_reference_lists_every_environment_variable() {
    local names name
    names=$(grep -rhoE 'getenv\("MRW_[A-Z_]+"' "$MRW_SOURCE/src" | cut -d'"' -f2 | sort -u)
    assert_contains "$names" MRW_WORKSPACE
    for name in $names; do
        grep -q "^| \`$name\`" "$MRW_BUILD/share/commands.md" ||
            fail_test "$name is undocumented; add it to scripts/packaging/generate/reference.c"
    done
}

test_manual_page_passes_lint_and_renders() {
    require_programs mandoc
    assert_success mandoc -T lint -W error "$MANUAL_PAGE"
    assert_success mandoc -T utf8 -O width=200 "$MANUAL_PAGE"
    out=${out//?$'\b'/}
    assert_contains "$out" "mrw add [OPTION...] PATH..."
    assert_contains "$out" "--access LEVEL"
    assert_contains "$out" "registry-contended"
    assert_not_contains "$out" '`'
}

list_installed_binaries() {
    find "$MRW_BUILD"/stage/{bin,lib*} -type f \( -name mrw -o -name 'libmrwfence.so.*' \)
}

test_executable_and_library_are_hardened() {
    [[ $(uname) == Linux ]] || skip_test "requires ELF binaries"
    require_programs readelf
    local file elf_info expected
    for file in $(list_installed_binaries); do
        elf_info=$(readelf --wide --file-header --segments --dynamic --syms "$file")
        for expected in 'Type: +DYN' GNU_RELRO BIND_NOW 'GNU_STACK.* RW +0x' __stack_chk_fail; do
            grep -qE "$expected" <<<"$elf_info" || fail_test "readelf output of $file does not match $expected"
        done
        ! grep -E 'TEXTREL|LOAD.* RWE' <<<"$elf_info" || fail_test "$file has writable code"
        # Sanitizers replace the fortified functions, and the launcher's musl has none.
        grep -qE 'printf_chk|__[at]san_init|exec_full_binary$' <<<"$elf_info" || fail_test "$file is not fortified"
    done
}

test_installed_binaries_do_not_depend_on_the_toolchain() {
    [[ $(uname) == Linux ]] || skip_test "requires ELF binaries"
    require_programs readelf
    ! grep -q '__[at]san_init' "$MRW_BUILD/bin/mrw" ||
        skip_test "a sanitized build needs the compiler's runtime"
    local files file bundle=$MRW_BUILD/stage/share/mrw/mrw-dsh.tgz
    files=$(list_installed_binaries)
    assert_contains "$files" /bin/mrw
    assert_contains "$files" /libmrwfence.so
    if [[ -f $bundle ]]; then
        assert_success tar -xzf "$bundle" package/mrw.node
        files+=" package/mrw.node"
    fi
    for file in $files; do
        assert_success readelf --wide --dynamic "$file"
        ! grep -E 'RPATH|RUNPATH' <<<"$out" || fail_test "$file has a library search path"
        ! grep NEEDED <<<"$out" | grep -vE '\[(ld-linux.*|lib(c|cjson|dl|pthread|uv))\.so' ||
            fail_test "$file depends on an unexpected shared library"
    done
}

# assert_headers_compile COMPILER LANGUAGE STANDARD...: compiles each public header on its own.
assert_headers_compile() {
    local header standard
    for header in "$MRW_BUILD"/stage/include/mrw/*.h; do
        printf '#include <mrw/%s>\nint main(void) { return 0; }\n' "${header##*/}" >source
        for standard in "${@:3}"; do
            assert_success "$1" -x "$2" -std="$standard" -pedantic-errors -Wall -Wextra -Werror -fsyntax-only \
                -I "$MRW_BUILD/stage/include" source
        done
    done
}

test_public_headers_compile_as_c99() {
    require_programs cc
    assert_headers_compile cc c c99 c11
}

test_public_headers_compile_as_cxx() {
    require_programs c++
    assert_headers_compile c++ c++ c++98 c++11 c++20
}

test_configure_with_old_compiler_reports_required_version() {
    require_programs cmake gcc-12
    printf 'cmake_minimum_required(VERSION 3.22)\nproject(check C)\ninclude("%s")\n' \
        "$MRW_SOURCE/cmake/compiler.cmake" >CMakeLists.txt
    assert_exit_status 1 cmake -S . -B build -DCMAKE_C_COMPILER=gcc-12
    assert_contains "$err" "mrw requires GCC 16"
}

run_tests "$@"
