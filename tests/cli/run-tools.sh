#!/usr/bin/env bash
# Tests build tools, package managers and temp files under `mrw run`, offline and with default options.
# shellcheck disable=SC2016
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/support/system-tools.sh
source "$MRW_SOURCE/tests/support/system-tools.sh"

each_cmake_and_make_build_from_two_roots() {
    require_programs cmake make cc
    assert_success mrw add ../lib
    echo 'int answer(void) { return 42; }' >../lib/answer.c
    echo 'int answer(void); int main(void) { return answer(); }' >main.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.10)' 'project(app C)' \
        'add_executable(app main.c ../lib/answer.c)' 'install(TARGETS app)' >CMakeLists.txt
    assert_script_succeeds 'cmake -S . -B build -G "Unix Makefiles" -DCMAKE_INSTALL_PREFIX="$1"
        make -C build -j2 install' "$HOME/code/lib/prefix"
    assert_exit_status 42 ../lib/prefix/bin/app
}

each_npm_installs_tarball_without_allowance() {
    require_programs npm node
    mkdir -p "$T/package"
    echo '{"name":"p","version":"1.0.0","bin":{"p":"p.js"}}' >"$T/package/package.json"
    printf '#!/usr/bin/env node\nconsole.log("installed")\n' >"$T/package/p.js"
    tar -C "$T" -czf p.tgz package
    echo '{}' >package.json
    printf '%s\n' offline=true audit=false fund=false update-notifier=false >.npmrc
    assert_success run_confined npm install ./p.tgz
    assert_not_contains "$err" chown
    assert_equal "$(node_modules/.bin/p)" installed
    assert_not_exists "$HOME/.npm"
}

# create_crate DIRECTORY NAME
create_crate() {
    require_programs cargo git
    mkdir -p "$1/src"
    printf '[package]\nname = "%s"\nversion = "0.1.0"\n[dependencies]\n' "$2" >"$1/Cargo.toml"
}

each_cargo_builds_with_dependency_in_root() {
    create_crate . app
    create_crate ../lib answer
    echo 'answer = { path = "../lib" }' >>Cargo.toml
    echo 'pub const IT: i32 = 42;' >../lib/src/lib.rs
    echo 'fn main() { std::process::exit(answer::IT) }' >src/main.rs
    assert_success mrw add ../lib
    assert_success run_confined cargo build --offline
    assert_exit_status 42 target/debug/app
}

each_cargo_preset_allows_fetch_and_denies_install() {
    create_crate . app
    create_crate ../other answer
    touch src/lib.rs ../other/src/lib.rs
    git -C ../other init -q
    git -C ../other add .
    git -C ../other commit -q -m first
    echo "answer = { git = \"file://$HOME/code/other\" }" >>Cargo.toml
    mkdir -p "$HOME/.cargo/bin"
    assert_success mrw allow cargo
    assert_success run_confined cargo fetch
    compgen -G "$HOME/.cargo/git/checkouts/other-*/*/src/lib.rs"
    assert_shell_write_denied "$HOME/.cargo/bin/cargo" --provider "$provider"
    assert_shell_write_denied "$HOME/.cargo/config.toml" --provider "$provider"
    # Building the fetched dependency requires no allowance.
    assert_success mrw allow --remove cargo
    assert_success run_confined cargo build --offline
}

each_python_creates_venv_with_pip() {
    require_programs python3
    python3 -c 'import ensurepip' || skip_test "python3-venv is not installed"
    assert_success run_confined python3 -m venv .venv
    assert_exists .venv/bin/pip
    assert_success run_confined .venv/bin/python -c 'import pip, sys; print(sys.prefix)'
    assert_equal "$out" "$PWD/.venv"
}

each_python_multiprocessing_pool_and_manager_work() {
    require_programs python3
    cat >pool.py <<'EOF'
import multiprocessing

if __name__ == "__main__":
    with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
        shared = manager.list()
        pool.map(shared.append, [1, 2, 3])
        print(sum(shared))
EOF
    assert_success run_confined python3 pool.py
    assert_equal "$out" 6
}

each_rename_between_directories_of_one_root_succeeds() {
    require_programs python3
    assert_success mrw add ../lib
    mkdir ../lib/{x,y}
    touch ../lib/x/f
    assert_success run_confined python3 -c 'import os; os.rename("../lib/x/f", "../lib/y/f")'
    assert_exists ../lib/y/f
}

each_tar_and_cp_preserve_modes_and_timestamps() {
    mkdir -p ../other/tree/sub
    echo text >../other/tree/sub/file
    ln -s sub/file ../other/tree/link
    chmod 0751 ../other/tree/sub ../other/tree/sub/file
    touch -h -d 2001-02-03 ../other/tree/{sub/file,sub,link,.}
    assert_script_succeeds 'tar -C ../other -cf - tree | tar -xpf -; cp -a ../other/tree copy'
    local tree
    for tree in tree copy; do
        assert_equal "$(find "$tree" -printf '%P %m %T@\n' | sort)" \
            "$(find ../other/tree -printf '%P %m %T@\n' | sort)"
    done
}

each_mktemp_works_with_unwritable_tmpdir() {
    assert_script_succeeds 'mktemp'
    assert_exists "$out"
    local directory
    for directory in "" /nope "$HOME/code/other"; do
        TMPDIR=$directory assert_script_succeeds 'echo text >"$(mktemp)"; mktemp -d'
        [[ -d $out ]] || fail_test "mktemp -d did not create a directory: $out"
    done
    assert_equal "$(ls -A ../other)" ""
}

each_writable_tmpdir_is_preserved() {
    mkdir scratch
    TMPDIR=$PWD/scratch assert_script_succeeds 'mktemp'
    assert_equal "${out%/*}" "$PWD/scratch"
}

each_temp_files_persist_across_commands() {
    local shared_file
    shared_file=$(mktemp -u /tmp/mrw-test.XXXXXX)
    at_exit rm -f "$shared_file"
    assert_script_succeeds 'echo own >"$TMPDIR/left"; echo shared >"$1"' "$shared_file"
    assert_script_succeeds 'cat "$TMPDIR/left" "$1"' "$shared_file"
    assert_equal "$out" $'own\nshared'
}

# The here-document exceeds the pipe size, so the shell uses a temp file. A read-only root under /tmp removes
# the /tmp grant.
each_here_documents_work_when_tmp_is_denied() {
    require_programs zsh
    local read_only_root shell
    read_only_root=$(mktemp -d /tmp/mrw-test.XXXXXX)
    at_exit rm -rf "$read_only_root"
    assert_success mrw add "$read_only_root" --access read-only
    assert_shell_write_denied "$read_only_root.sibling" --provider "$provider"
    for shell in bash zsh; do
        TMPDIR=/nope assert_success run_confined "$shell" -c $'wc -l <<EOF\n$(seq 50000)\nEOF'
        assert_equal "$out" 50000
    done
}

each_xdg_cache_home_is_redirected_to_workspace_cache() {
    assert_script_succeeds 'mkdir -p "$XDG_CACHE_HOME/tool"; echo text >"$XDG_CACHE_HOME/tool/entry"'
    assert_not_exists "$HOME/.cache/tool"
    assert_shell_write_denied "$HOME/.settings.json.tmp" --provider "$provider"
}

each_dev_stdout_and_stderr_write_to_files_outside_roots() {
    assert_script_succeeds 'echo out >/dev/stdout; echo err >/dev/stderr'
    assert_equal "$out $err" "out err"
}

each_symlinked_root_is_writable_by_both_paths_until_retargeted() {
    ln -s lib ../link
    assert_success mrw add ../link
    assert_shell_write_allowed ../link/one --provider "$provider"
    assert_shell_write_allowed ../lib/two --provider "$provider"
    ln -sfn other ../link
    assert_shell_write_denied ../link/three --provider "$provider"
    assert_shell_write_denied ../lib/three --provider "$provider"
}

each_missing_root_prints_one_notice_and_is_not_created() {
    assert_success mrw add ../lib
    rmdir ../lib
    assert_script_succeeds 'echo ran; ! mkdir ../lib 2>/dev/null'
    assert_equal "$out" ran
    assert_equal "$(wc -l <<<"$err")" 1
    assert_contains "$err" code/lib
    assert_not_exists ../lib
}

generate_provider_tests native landlock
run_tests "$@"
