# `notes-lib publish` does the work, and stops if the solutions are public or a cell fails.
# It needs the secret EDITION_TOKEN; see docs/your-course.md.
name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: publish

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      # Named, so that a site is never published without it; see docs/runner.md.
      NOTES_LIB_MATPLOTLIB: https://cdn.jsdelivr.net/pyodide/v314.0.7/full/
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: "**/requirements.txt"
      - name: Try the figures in a browser, where the project's tests are at hand
        if: hashFiles('tests/targets.mk') != ''
        run: make book test-figures
      - run: python -m pip install -r coursework/requirements.txt
      - run: notes-lib publish
        env:
          EDITION_TOKEN: ${{ secrets.EDITION_TOKEN }}
