name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        # glibc is not bundled, so Linux is built on the oldest release that is to run it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          python -c 'from gammadoctor.ui.requirements import DEBIAN_PACKAGES as p; print(p)' | xargs sudo apt-get install -y
      - name: Install Inno Setup
        if: runner.os == 'Windows'
        run: choco install innosetup --no-progress -y
      - name: Test
        run: |
          python -m pip install uv
          python -m uv sync
          python -m uv pip install --torch-backend=cpu stable-baselines3
          python -m uv run pytest
      - name: Build
        run: python packaging/build.py
      - name: Try the frozen app
        run: |
          build/frozen/gammadoctor/gammadoctor diagnose resources/demo
          build/frozen/gammadoctor/gammadoctor probe CartPole-v1
      - uses: actions/upload-artifact@v4
        with:
          name: gammadoctor-${{ runner.os }}
          path: dist/
