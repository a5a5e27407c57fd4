name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Ubuntu has its browsers only as snaps.
    container:
      image: rust:1-bookworm
      options: --privileged
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo clippy --locked --workspace --exclude foreclick-tests --all-targets -- --deny warnings
      - run: cargo test --locked --workspace --exclude foreclick-tests
      - run: cargo build --locked --workspace --exclude foreclick-tests
      # A paragraph into Notepad or TextEdit, saved through the dialog, and a button on a covered page.
      - name: Self-test, with a rule in place of the person
        run: |
          export FORECLICK_HOME="$RUNNER_TEMP/foreclick"
          target/debug/foreclick setup --enable-exec
          printf '[[rule]]\napp = "*"\ndecision = "allow"\nrisky = true\n' >>"$FORECLICK_HOME/config.toml"
          target/debug/foreclick up
          target/debug/foreclick doctor --self-test --report report.json
      - name: Record how each window reads
        if: always()
        run: |
          export FORECLICK_HOME="$RUNNER_TEMP/foreclick"
          for window in $(target/debug/foreclick --json windows | jq --raw-output '.windows[].window_id' | tr -d '\r'); do
            target/debug/foreclick --json scene --window "$window" >"scene-$window.json" || true
          done
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.system }}
          path: |
            report.json
            scene-*.json
