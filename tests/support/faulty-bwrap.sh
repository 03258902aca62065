# shellcheck shell=bash
# Injects faults into the bwrap provider without modifying mrw. Source this file after lib.sh.

# create_faulty_bwrap CODE: sets the array $faulty_bwrap_prefix, which runs a command in a private mount
# namespace where bwrap is a wrapper script. The wrapper runs CODE on each $argument, then executes the
# original bwrap.
create_faulty_bwrap() {
    require_programs bwrap unshare
    local bwrap_path
    bwrap_path=$(realpath "$(command -v bwrap)")
    cp "$bwrap_path" "$T/real-bwrap"
    cat >"$T/faulty-bwrap" <<EOF
#!/bin/bash
arguments=()
for argument; do
    $1
    arguments+=("\$argument")
done
exec "$T/real-bwrap" "\${arguments[@]}"
EOF
    chmod 755 "$T/faulty-bwrap"
    faulty_bwrap_prefix=(unshare --mount)
    ((EUID == 0)) || faulty_bwrap_prefix+=(--map-root-user)
    # shellcheck disable=SC2016
    faulty_bwrap_prefix+=(sh -ec 'mount --bind "$1" "$2"; shift 2; exec "$@"' sh "$T/faulty-bwrap" \
        "$bwrap_path")
}
