name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: ['20.20', '24', '26']
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The tests install their servers with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq # for promtool
      - run: npm ci --engine-strict
      - run: .ci/run

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: '24', cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq # for promtool
      - run: npm ci
      - run: npm run test:packages
      - run: docker build --tag gleaner .
      - run: docker run --rm --read-only gleaner validate --collector ttl
