name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: ubuntu-22.04
            command: make package
            product: deb/*.deb
          - system: macos-14
            command: npx --yes @tauri-apps/cli@2.13.1 build --bundles app,dmg -- --locked
            product: dmg/*.dmg
          - system: windows-2022
            command: npx --yes @tauri-apps/cli@2.13.1 build --bundles nsis -- --locked
            product: nsis/*.exe
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      # The Tauri command looks for the window's page before it starts cargo.
      - run: npm --prefix ui ci && npm --prefix ui run build
      - run: ${{ matrix.command }}
      - uses: actions/upload-artifact@v4
        with:
          name: countersign-${{ matrix.system }}
          path: target/release/bundle/${{ matrix.product }}
          if-no-files-found: error
