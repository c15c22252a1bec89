name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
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
          cache-dependency-path: requirements.txt
      # Every chapter runs, and a failed cell or a warning stops the build.
      - run: make book
      - run: make test-figures
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - run: make edition
      - run: git -C _build/edition bundle create ../edition.bundle student-edition
      - uses: actions/upload-artifact@v4
        with:
          name: edition
          path: _build/edition.bundle
          retention-days: 1

  # A job of its own, so that no installed package runs with the right to push.
  edition:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: edition
      - name: Replace the branch student-edition
        env:
          TARGET: ${{ vars.EDITION_REPOSITORY || github.repository }}
          TOKEN: ${{ secrets.EDITION_TOKEN || github.token }}
        run: |
          git clone --branch student-edition edition.bundle edition
          git -C edition push --force "https://x-access-token:$TOKEN@github.com/$TARGET" student-edition

  deploy:
    needs: edition  # the site's buttons lead there
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
