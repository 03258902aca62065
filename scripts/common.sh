# shellcheck shell=bash
# Functions shared by the scripts. Sourcing this file changes to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
job_count=$(getconf _NPROCESSORS_ONLN)
tools_directory=${MRW_TOOLS:-/var/tmp/mrw-tools}

# exit_with_error LINE...
exit_with_error() {
    printf '%s\n' "$@" >&2
    exit 1
}

# install_packages LIST_FILE...: on Debian and Ubuntu, installs the listed packages that are
# missing. On other systems it does nothing, and CMake reports the missing dependencies.
install_packages() {
    local package missing=() as_root=()

    command -v apt-get >/dev/null || return 0
    while read -r package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done < <(grep -hv -e '^#' -e '^$' "$@" | sort -u)
    ((${#missing[@]} > 0)) || return 0

    echo "Installing missing packages with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            exit_with_error "sudo is not in PATH. Install the packages as root, then run this again."
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Creates $tools_directory. Programs are run from it and any user can create its default path, so
# it must be owned by root or by the invoking user.
create_tools_directory() {
    local owner
    (umask 022 && mkdir -p "$tools_directory")
    owner=$(stat -c %u "$tools_directory")
    ((owner == 0 || owner == EUID || owner == ${SUDO_UID:-0})) ||
        exit_with_error "$tools_directory is owned by uid $owner. Set MRW_TOOLS to a directory that you own."
}

# install_conda_package NAME PACKAGE=VERSION: installs a conda-forge package into
# $tools_directory/NAME, unless that version is already there.
install_conda_package() {
    local prefix=$tools_directory/$1

    create_tools_directory
    [[ $(cat "$prefix/.installed" 2>/dev/null) != "$2" ]] || return 0
    command -v micromamba >/dev/null || exit_with_error \
        "Cannot install $2 from conda-forge: micromamba is not in PATH." \
        "Install micromamba (one executable, from the Mamba project), then run this again." \
        "To build and test without it, put GCC 16 and CMake 4.4 in PATH."
    [[ -w $tools_directory ]] ||
        exit_with_error "$tools_directory is not writable. Set MRW_TOOLS to a directory that you own."
    echo "Installing $2 from conda-forge into $prefix"
    rm -rf "$prefix"
    (umask 022 && micromamba create --yes --quiet --always-copy --prefix "$prefix" \
        --override-channels --channel conda-forge "$2" >/dev/null)
    echo "$2" >"$prefix/.installed"
}

# has_version MINIMUM COMMAND...: succeeds if the first number that COMMAND prints is at least MINIMUM.
has_version() {
    [[ $("${@:2}" 2>/dev/null) =~ [0-9]+(\.[0-9]+)* ]] &&
        printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort --check=quiet --version-sort
}

# Exports CC, unless it is set: a GCC 16 from PATH that builds against the system's libraries, or
# else conda-forge's.
set_up_gcc() {
    local name prefix=$tools_directory/gcc driver

    [[ ! ${CC-} ]] || return 0
    for name in gcc gcc-16; do
        if has_version 16 "$name" -dumpfullversion && [[ $("$name" -print-sysroot) =~ ^/?$ ]]; then
            export CC=$name
            return
        fi
    done

    install_conda_package gcc "gcc_impl_linux-$(uname -m | sed s/x86_//)=16"
    export CC=$prefix/bin/gcc
    [[ ! -x $CC ]] || return 0
    # The packaged specs add an RPATH into $prefix to every binary, and the packaged sysroot hides
    # the system's libraries. Use GCC's built-in specs, with Debian's multiarch directories. Only
    # sanitized binaries get the RPATH, to load the sanitizer runtimes of this GCC.
    driver=$prefix/bin/$(uname -m)-conda-linux-gnu-gcc
    {
        "$driver" -dumpspecs
        printf '*multilib:\n.:../lib:%s-linux-gnu ;\n\n' "$(uname -m)"
        printf '*link_libgcc:\n+ %%{fsanitize=*:-rpath %s/lib}\n\n' "$prefix"
    } >"$(dirname "$("$driver" -print-libgcc-file-name)")/specs"
    printf '#!/bin/sh\nexec "%s" --sysroot=/ "$@"\n' "$driver" | install /dev/stdin "$CC"
}

# Puts conda-forge's CMake 4.4 in PATH, unless PATH has that version.
set_up_cmake() {
    local prefix=$tools_directory/cmake

    ! has_version 4.4 cmake --version || return 0
    install_conda_package cmake cmake=4.4
    # $prefix/bin also has the programs of CMake's dependencies, which must not shadow the system's.
    [[ -L $prefix/commands/ctest ]] ||
        { install -d "$prefix/commands" && ln -sf ../bin/{cmake,cpack,ctest} "$prefix/commands"; }
    export PATH=$prefix/commands:$PATH
}

# Puts conda-forge's Node.js 26 in PATH, unless PATH has that version.
set_up_node() {
    create_tools_directory
    export PATH=$tools_directory/node/bin:$PATH
    has_version 26 node --version || install_conda_package node nodejs=26
    hash -r
}

# configure_project DIRECTORY [CMAKE_OPTION...]: installs the toolchain if necessary, and runs CMake.
configure_project() {
    local cached_compiler options=()

    set_up_gcc
    set_up_cmake
    echo "Building in $1"
    mkdir -p "$1"
    # CMake ignores CC if the cache names a compiler.
    cached_compiler=$(sed -n 's/^CMAKE_C_COMPILER:[A-Z]*=//p' "$1/CMakeCache.txt" 2>/dev/null) || true
    has_version 16 "$cached_compiler" -dumpversion || options=(--fresh)
    run_logged "$1/configure.log" cmake -S . -B "$@" "${options[@]}"
}

# build_targets DIRECTORY TARGET...
build_targets() {
    run_logged "$1/build.log" cmake --build "$1" --parallel "$job_count" --target "${@:2}"
}

# build_project DIRECTORY [CMAKE_OPTION...]
build_project() {
    configure_project "$@"
    build_targets "$1" all
}

# run_logged LOG_FILE COMMAND...: prints the command's output only if it fails.
run_logged() {
    "${@:2}" >"$1" 2>&1 || exit_with_error "$(tail -n 60 "$1")"
}
