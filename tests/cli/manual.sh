#!/usr/bin/env bash
# Tests the examples in the documentation. In a `console` block, each line that starts with "$ " is executed,
# and its output must match the following lines, with $HOME substituted for /home/me.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# Column widths depend on the path length, and the denial message on the shell and provider.
normalize_output() {
    sed -E -e "s|$HOME|/home/me|g" -e 's/ +/ /g' \
        -e 's/^.*(Read-only file system|Permission denied|Operation not permitted)$/refused/'
}

assert_examples_match() {
    local line
    # shellcheck disable=SC2016
    sed -n '/^```console$/,/^```$/{/^```/!p;}' "$MRW_SOURCE/$1" >"$T/expected"
    (($(grep -c '^\$ ' "$T/expected") >= $2)) || fail_test "$1 has fewer than $2 examples"
    while IFS= read -r -u 3 line; do
        [[ $line == '$ '* ]] || continue
        echo "$line"
        eval "${line#$ }" 2>&1 || true
    done 3<"$T/expected" >"$T/actual"
    diff -u <(normalize_output <"$T/expected") <(normalize_output <"$T/actual")
}

test_readme_examples_match_actual_output() {
    assert_examples_match README.md 4
}

test_guide_examples_match_actual_output() {
    mkdir ../spec
    assert_examples_match docs/guide.md 20
}

test_documentation_links_and_anchors_resolve() {
    local page link target
    cd "$MRW_SOURCE" || exit
    for page in README.md docs/*.md; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || target=$page
            assert_exists "$target"
            [[ $link != *'#'* ]] ||
                sed -n 's/^##* //p' "$target" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' | grep -qx "${link#*#}" ||
                fail_test "$page links to a missing heading: $link"
        done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d '()]')
        [[ $page == README.md ]] || grep -qF "($page)" README.md || fail_test "the README does not list $page"
    done
    (($(wc -l <README.md) <= 130)) || fail_test "the README is longer than 130 lines"
}

run_tests "$@"
