name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Install micromamba, with which scripts/test installs GCC 16 and CMake 4.4
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - name: Allow user namespaces, which native and bwrap need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the dependencies of the provider tests
        run: |
          sudo apt-get update
          xargs sudo apt-get install -y --no-install-recommends <.ci/packages/dialects.txt
          .ci/install/landlock-run
      - name: Test, as root and as an ordinary user
        run: sudo env CI=true "PATH=$RUNNER_TEMP/bin:$PATH" scripts/test
      - name: Parity
        run: build/bin/mrw parity --require native --require landlock --require bwrap
      - name: Parity of the portable walk
        run: MRW_FENCE=walk build/bin/mrw parity

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - name: Install Clang, CMake, the libraries, and the bash and GNU tools that the tests use
        run: |
          brew install bash cjson cmake cmocka coreutils findutils gnu-sed grep jq libuv llvm pkgconf
          for tools in coreutils findutils gnu-sed grep; do
            echo "$(brew --prefix "$tools")/libexec/gnubin" >>"$GITHUB_PATH"
          done
      - name: Build
        run: |
          CC=$(brew --prefix llvm)/bin/clang cmake -S . -B build -DMRW_TESTS=ON
          cmake --build build --parallel --target mrwfence_static darwin-tests
      - name: Test
        run: ctest --test-dir build --label-regex darwin --fixture-exclude-any stage --output-on-failure --no-tests=error
      - name: Parity
        run: build/bin/mrw parity --require seatbelt

  windows:
    runs-on: windows-2022
    timeout-minutes: 30
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v6
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          update: true
          pacboy: gcc:p cmake:p ninja:p
      - name: Build mrw-acl-run.exe
        run: |
          cmake -S src/windows_runner -B build-windows -G Ninja
          cmake --build build-windows
      - name: Test, with real writes under a restricted token
        run: ctest --test-dir build-windows --output-on-failure --no-tests=error

  # GitHub counts a skipped job as a pass, so this is the one for branch protection to require.
  all-platforms:
    if: always()
    needs: [linux, macos, windows]
    runs-on: ubuntu-24.04
    steps:
      - name: Fail unless every platform ran and passed
        env:
          RESULTS: ${{ join(needs.*.result, ' ') }}
        run: |
          echo "linux, macos, windows: $RESULTS"
          test "$RESULTS" = "success success success"
