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
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - uses: ./.github/actions/causalcheck
        with:
          paths: examples/aie/join.mlir
          options: --routing examples/aie/join.fixed.routing.mlir
          sarif: build/examples.sarif
