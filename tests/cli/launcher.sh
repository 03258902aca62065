#!/usr/bin/env bash
# Tests which commands the launcher handles and which it delegates to the full binary. All other tests also
# run through the launcher.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# Sets $launcher to a copy of the launcher without the full binary, so that any delegation fails.
install_standalone_launcher() {
    [[ -x $MRW_BUILD/launcher/bin/mrw ]] || skip_test "this build has no launcher"
    mkdir -p "$T/prefix/bin"
    launcher=$T/prefix/bin/mrw
    cp "$MRW_BUILD/launcher/bin/mrw" "$launcher"
}

assert_execs_full_binary() {
    assert_exit_status 125 "$@"
    assert_contains "$err" "cannot execute the full mrw binary $T/prefix/libexec/mrw/mrw"
}

# probe_write MRW DIRECTORY [RUN_OPTION...]: prints yes if `MRW run` can write in DIRECTORY, else no.
probe_write() { "$1" run "${@:3}" -- sh -c 'true >"$1/f" && echo yes || echo no' sh "$2" 2>/dev/null; }

test_launcher_enforces_every_record_kind_without_full_binary() {
    install_standalone_launcher
    mkdir ../lib/vendor ../docs ../cache ../gone '../ü b'
    ln -s docs ../linked
    assert_success mrw add ../lib ../gone '../ü b'
    assert_success mrw add ../linked --alias 'the [docs], true' --access read-only
    assert_success mrw protect ../lib/vendor
    assert_success mrw allow ../cache
    assert_success mrw cap Edit
    rmdir ../gone
    mkdir deep
    cd deep

    local directory
    for directory in . ../../lib '../../ü b' ../../cache; do
        assert_equal "$directory $(probe_write "$launcher" "$directory")" "$directory yes"
    done
    for directory in ../../lib/vendor ../../docs ../../other; do
        assert_equal "$directory $(probe_write "$launcher" "$directory")" "$directory no"
    done
    assert_equal "$(probe_write "$launcher" ../../lib --tool Edit)" no
    assert_equal "$(probe_write "$launcher" . --mode read-only)" no
    assert_success "$launcher" -w .. run -- true
    assert_contains "$err" "not granted: $HOME/code/gone (missing)"
    assert_exit_status 127 "$launcher" run -- no-such-command

    assert_success mrw protect --remove ../../lib/vendor
    assert_success mrw access 'the [docs], true' read-write
    assert_success mrw add ../../other
    for directory in ../../lib/vendor ../../docs ../../other; do
        assert_equal "$directory $(probe_write "$launcher" "$directory")" "$directory yes"
    done
}

test_other_commands_and_autostart_exec_full_binary() {
    install_standalone_launcher
    assert_execs_full_binary "$launcher" run -- true
    assert_success mrw run -- true
    assert_success "$launcher" run -- true
    assert_execs_full_binary "$launcher" list
    assert_execs_full_binary "$launcher" run --help
    assert_execs_full_binary "$launcher" --alias run add ../lib
    assert_execs_full_binary env -u HOME "$launcher" run -- true
}

test_launcher_handles_json_escapes_itself() {
    install_standalone_launcher
    local name
    for name in 'a"b' 'a\b' $'a\tb'; do
        mkdir -p "../$name/.git"
        assert_success mrw add "../$name"
        assert_equal "$(probe_write "$launcher" "../$name")" yes
        assert_shell_write_allowed "../$name/f"
        assert_success mrw remove "../$name"
        assert_equal "$(probe_write "$launcher" "../$name" -w "../$name")" yes
        assert_equal "$(probe_write "$launcher" . -w "../$name")" no
        assert_shell_write_allowed "../$name/g" -w "../$name"
        assert_shell_write_denied f -w "../$name"
    done
}

test_environment_fd_is_preserved_across_exec_of_full_binary() {
    install_standalone_launcher
    assert_success mrw run --environment-fd 3 -- /bin/sh -c 'echo "$GIVEN"' 3< <(printf 'GIVEN=whole\0')
    assert_equal "$out" whole
    assert_success "$launcher" run --environment-fd 3 -- /bin/sh -c 'echo "$GIVEN"' 3< <(printf 'GIVEN=alone\0')
    assert_equal "$out" alone
}

test_environment_larger_than_initial_heap_is_not_truncated() {
    install_standalone_launcher
    assert_success mrw list
    printf 'V%d=%050000d\0' {1..40} >given
    "$launcher" run --environment-fd 3 -- /usr/bin/env -0 3<given >seen
    assert_success cmp -n "$(wc -c <given)" given seen
}

test_copy_outside_prefix_does_not_exec_relative_full_binary() {
    install_standalone_launcher
    mkdir -p "$T/prefix/downloads" "$T/prefix/libexec/mrw"
    ln -s /bin/echo "$T/prefix/libexec/mrw/mrw"
    assert_success "$launcher" list
    assert_equal "$out" list
    cp "$launcher" "$T/prefix/downloads"
    assert_exit_status 125 "$T/prefix/downloads/mrw" list
    assert_equal "$out" ""
    assert_contains "$err" "create a symlink, not a copy"
}

test_symlinked_mrw_resolves_installed_launcher_path() {
    install_standalone_launcher
    ln -s "$MRW_BUILD/stage/bin/mrw" "$T/link"
    assert_success "$T/link" confine --provider landlock -- true
    assert_contains "$out" "$(realpath "$MRW_BUILD/stage/bin/mrw") run "
}

test_launcher_works_with_symlinked_bin_directory() {
    install_standalone_launcher
    mv "$T/prefix/bin" "$T/dotfiles"
    ln -s ../dotfiles "$T/prefix/bin"
    cp -R "$MRW_BUILD/stage/libexec" "$T/prefix"
    assert_success "$launcher" add ../lib
    assert_equal "$(probe_write "$launcher" ../lib) $(probe_write "$launcher" ../other)" "yes no"
}

run_tests "$@"
