name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-starter, test-faults, test-releases, crashtest-sample, chaos, lint, smoke, dist]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # test-releases builds earlier commits
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x # the latest patch, where go.mod names the first
          check-latest: true
      # The runner's conda supplies the servers and linters.
      - run: go run ./cmd/devctl install --pinned
        if: matrix.target == 'test-starter' || matrix.target == 'test-faults' || matrix.target == 'test-releases' || matrix.target == 'chaos'
      - run: sudo apt-get update && sudo apt-get install --yes python3-pika python3-psycopg2
        if: matrix.target == 'test-starter'
      - run: make ${{ matrix.target }}
