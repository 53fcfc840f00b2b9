name: CI

on: [push, pull_request]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Lint, the quick papers, the manual, and the tests with TeX and Octave.
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: .ci/run
      - run: make docs

  # The tests with the public data sets, so that the checks against reference figures run.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.15"}
          - {os: macos-latest, python: "3.14"}
          - {os: macos-15-intel, python: "3.13"}
          - {os: windows-latest, python: "3.12"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --editable ".[dev,cluster]"
      - uses: actions/cache@v6
        with:
          path: build/downloads
          key: data-${{ hashFiles('datasets/catalogue.toml') }}
          enableCrossOsArchive: true
      - run: python .ci/public_data.py
        env:
          MLBENCH_CACHE: build/downloads
      - run: python -m pytest -n auto --dist worksteal
