#!/usr/bin/env bash
# Tests a relocated install prefix: the mrw executable, and the example host of docs/library.md built against
# it.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

copy_install_prefix() {
    cp -R "$MRW_BUILD/stage" "$T/prefix"
    PATH=$T/prefix/bin:$PATH
    library=$(find "$T/prefix" -name libmrwfence.a)
    libdir=${library%/*}
    unset MRW_EXECUTABLE
}

# extract_code_block LANGUAGE: prints the LANGUAGE code block of docs/library.md.
extract_code_block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p;}" "$MRW_SOURCE/docs/library.md"; }

prepare_host() {
    copy_install_prefix
    ! nm -u "$library" 2>/dev/null | grep -q __asan ||
        skip_test "an unsanitized host cannot load a sanitized library"
    extract_code_block c >host.c
    export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir DYLD_LIBRARY_PATH=$libdir
}

# The host runs before any mrw command, so it must autostart the daemon.
assert_host_enforces_roots() {
    assert_exit_status 1 "$1" "$PWD" "$HOME/code/lib/f"
    assert_contains "$out" "write: denied: "
    assert_contains "$out" "shell: the command failed"
    assert_not_exists ../lib/f
    assert_success mrw add ../lib
    assert_success "$1" "$PWD" "$HOME/code/lib/f"
    assert_equal "$(<../lib/f)" $'from the file tool\nfrom the shell'
}

test_installed_files_contain_no_source_or_build_path() {
    copy_install_prefix
    assert_success mrw add ../lib
    assert_shell_write_allowed ../lib/f
    assert_shell_write_denied ../other/f
    if ! nm -u "$library" 2>/dev/null | grep -q __asan; then
        # The AppArmor profile must contain the absolute install path of the executable.
        assert_exit_status 1 grep -rlF --exclude-dir=apparmor -e "$MRW_SOURCE" -e "$MRW_BUILD" "$T/prefix"
    fi
}

test_example_host_builds_with_pkg_config() {
    prepare_host
    assert_success sh -ec "$(extract_code_block sh)"
    assert_host_enforces_roots ./host
}

test_example_host_builds_as_cxx() {
    require_programs c++
    prepare_host
    # shellcheck disable=SC2046
    assert_success c++ -Wall -Wextra -Werror -pedantic -x c++ host.c -o host \
        $(pkg-config --cflags --libs mrwfence)
    assert_host_enforces_roots ./host
}

test_example_host_builds_with_find_package() {
    prepare_host
    extract_code_block cmake >CMakeLists.txt
    echo 'add_executable(alone host.c)
        target_link_libraries(alone PRIVATE mrw::mrwfence_static)' >>CMakeLists.txt
    assert_success cmake -S . -B build -DCMAKE_PREFIX_PATH="$T/prefix"
    assert_success cmake --build build
    assert_host_enforces_roots build/host

    assert_success mrw remove 1
    assert_success mrw daemon stop
    rm ../lib/f "$libdir"/libmrwfence.*
    MRW_EXECUTABLE=$T/prefix/bin/mrw assert_host_enforces_roots build/alone
}

test_library_exports_only_api_and_links_only_libc_and_cjson() {
    [[ $(uname) == Linux ]] || skip_test "requires ELF binaries"
    prepare_host
    for symbols in "$(nm -gj --defined-only "$library")" "$(nm -Dj --defined-only "$libdir/libmrwfence.so")"; do
        assert_contains "$symbols" mrw_spawn
        assert_exit_status 1 grep -v -e '^mrw_' -e '^$' -e ':$' <<<"$symbols"
    done
    assert_success objdump -p "$libdir/libmrwfence.so"
    assert_contains "$(grep SONAME <<<"$out")" libmrwfence.so.0
    assert_exit_status 1 grep -v -e libc.so -e libcjson.so -e ld-linux <(grep NEEDED <<<"$out")
    assert_exit_status 1 grep -E '^(exit|printf|puts|perror|stdout|stderr|__printf_chk)(@|$)' \
        <(nm -Dj --undefined-only "$libdir/libmrwfence.so")
}

run_tests "$@"
