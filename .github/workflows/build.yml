# Builds the extension for each platform, and the wheel. Each build is kept as an artifact of the run.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  extension:
    name: Extension for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # A Linux build needs a C library as new as its builder's, so these use the oldest runners.
        # There is none for Windows on Arm, because tiktoken has no wheel for it.
        include:
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64, runner: windows-2022 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install the libraries
        run: |
          python -m pip install --upgrade pip
          python -m pip install --constraint constraints.txt --editable . --group bundle hypothesis pytest pytest-lsp
          npm ci --prefix vscode-client
      - name: Build
        run: python packaging/build_extension.py
      - name: Test the bundled program
        run: python -m pytest tests/test_bundled_program.py
      - uses: actions/upload-artifact@v4
        with:
          name: tokenloupe-${{ matrix.platform }}
          path: dist/tokenloupe.vsix
          if-no-files-found: error

  wheel:
    name: Wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Install it and count a prompt
        run: |
          python -m pip install --constraint constraints.txt dist/*.whl
          tokenloupe count examples/support.prompt.md
      - uses: actions/upload-artifact@v4
        with:
          name: tokenloupe-wheel
          path: dist/*.whl
          if-no-files-found: error
