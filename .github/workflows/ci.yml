name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      # The test of the image runs it in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  sanitize:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: ./run sanitize
      - run: ./run fuzz 120

  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./run test-release

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      matrix:
        cuda: [0, 1]
    steps:
      - uses: actions/checkout@v4
      - name: Make room for CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: >-
          docker build -f docker/Dockerfile -t spare --build-arg SPARE_CUDA=${{ matrix.cuda }}
          --build-arg SPARE_REVISION="${GITHUB_SHA:0:12}" .
      - run: docker run --rm --read-only --tmpfs /tmp --cap-drop ALL spare demo --once
