# What is too slow for every change: the slowest tests, the PDF, and both ends of the allowed versions.
name: Weekly

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  everything:
    name: the tests in full, and the PDF
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Let the grader's sandbox make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run weekly

  versions:
    name: ${{ matrix.versions }} dependencies, Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { versions: oldest, python: "3.11" }
          - { versions: newest, python: "3.11" }
          - { versions: newest, python: "3.x" }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install Poppler and the grader's sandbox, and let that make user namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap poppler-utils
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-${{ matrix.versions }}
