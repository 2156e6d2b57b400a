name: build

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: ./dev test

  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes libasound2-dev libudev-dev
      - run: ./dev package
      - run: tar -xzf target/package/moonrig-*.tar.gz -C ..
      - run: cargo install --locked --path ../moonrig-*/ --root target/installed
      - name: Use it in an empty folder
        run: |
          PATH=$PWD/target/installed/bin:$PATH
          cd "$(mktemp -d)"
          moonrig new game
          moonrig test
          moonrig bake game/hero.lua -o hero.glb --seconds 1

  downloads:
    if: github.ref_type == 'tag'
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu gives the download that runs on the most systems.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: ./dev dist host godot
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: ./dev dist web
      - name: Use the wheel in an empty folder
        run: |
          python -m pip install target/dist/*.whl
          cd "$(mktemp -d)"
          moonrig new game
          moonrig test
      - uses: actions/upload-artifact@v4
        with:
          name: moonrig-${{ runner.os }}
          path: target/dist/
