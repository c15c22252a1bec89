# Each target makes the virtual environment that it needs. Only Python 3.11+ is assumed.
PYTHON ?= python3

BOOK := .venv/bin
TEST := .venv-test/bin
LOCK := .venv-lock/bin

CHAPTERS := $(wildcard book/*.ipynb)
PROBLEM_SETS := $(wildcard coursework/source/*/*.ipynb)

.PHONY: book slides serve pdf proofs edition lab refresh test lint test-peers bench lock clean
.PHONY: test-figures test-rest test-install test-lab test-oldest test-newest lint-publishing

book: .venv/ready
	$(BOOK)/notes-lib build

# The decks are part of the website. Only this target fails when they could not be built.
slides: book
	@test -f _build/html/slides/index.html || { echo "There are no slides: see docs/slides.md"; exit 1; }
	@echo "Built _build/html/slides/index.html"

serve: book
	$(BOOK)/notes-lib serve

pdf: .venv/ready
	$(BOOK)/notes-lib build --pdf

edition: .venv/ready-course
	rm -rf _build/edition
	$(BOOK)/notes-lib edition _build/edition

# The settings in .jupyter show Markdown pages typeset, and hide the folders that hold solutions.
lab: .venv/ready-lab
	JUPYTER_CONFIG_PATH="$(CURDIR)/.jupyter" $(BOOK)/jupyter lab book/index.ipynb --ServerApp.root_dir=.

# Needs Coq and no environment. The script says how to install Coq.
proofs:
	$(PYTHON) proofs/check.py

refresh: .venv-test/ready
	$(TEST)/notes-lib refresh $(CHAPTERS)

# Every core takes tests. nbval needs a notebook's cells on one worker, so it deals out files.
PARALLEL := --numprocesses auto --maxprocesses 8
PYTEST = $(TEST)/pytest $(PARALLEL)
MARKED := slow or site or browser or pdf or peers or proofs or adoption

test: lint
	$(PYTEST) --dist loadfile --nbval --nbval-current-env $(CHAPTERS) $(PROBLEM_SETS)
	$(PYTEST) --dist worksteal --doctest-modules src tests --ignore tests/peers -m "not ($(MARKED))"

test-rest: .venv-test/ready-peers
	$(PYTEST) --dist loadscope -m "$(MARKED)"

lint: .venv-test/ready
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/pytest --quiet tests/lint

test-peers: .venv-test/ready-peers
	$(TEST)/pytest tests/peers

# Needs NOTES_LIB_MATPLOTLIB: see docs/runner.md.
test-figures: .venv-test/ready
	$(TEST)/pytest tests/browser/runner/with_matplotlib.py
	$(TEST)/pytest tests/browser/runner/test_programs.py -k plot

test-install: .venv-test/ready
	$(TEST)/pytest tests/adoption/test_install.py

test-lab: .venv-test/ready
	$(TEST)/pytest tests/adoption/test_lab.py

# The two ends of the ranges in pyproject.toml, each in a new environment. PYTHON picks the Python.
test-oldest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-oldest test-newest: test-%: .venv-lock/ready
	$(PYTHON) -m venv --clear --without-pip .venv-$*
	$(LOCK)/uv pip install --system-certs --python .venv-$* --resolution $(RESOLUTION) \
		--compile-bytecode -e ".[book,course,bert,test]"
	.venv-$*/bin/pytest $(PARALLEL) --dist loadfile --nbval --nbval-current-env $(CHAPTERS) $(PROBLEM_SETS)
	.venv-$*/bin/pytest $(PARALLEL) --dist loadscope --doctest-modules src tests \
		--ignore tests/peers -m "not (pdf or proofs or adoption)"

lint-publishing: .venv-actionlint/ready .venv-citation/ready
	PATH="$(CURDIR)/.venv-actionlint/bin:$$PATH" actionlint
	.venv-citation/bin/cffconvert --validate

bench: .venv-test/ready-peers
	@for script in benchmarks/[a-z]*.py; do echo "## $$script"; $(TEST)/python $$script || exit 1; done

# Pass UPGRADE=--upgrade to move to the newest versions that pyproject.toml allows.
COMPILE = $(LOCK)/uv pip compile - --quiet --universal --python-version 3.11 --system-certs \
	--no-annotate --custom-compile-command "make lock" $(UPGRADE)
lock: .venv-lock/ready
	echo "-e .[book,myst]" | $(COMPILE) -o requirements.txt
	grep -v '^-e' requirements.txt > .venv-lock/pins.txt
	echo "-e .[book,myst,lab,course,bert,test]" | $(COMPILE) -c .venv-lock/pins.txt -o requirements-dev.txt

clean:
	rm -rf _build

.venv/ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BOOK)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/ready-lab: .venv/ready
	$(BOOK)/python -m pip install --quiet -e ".[lab]"
	touch $@

.venv/ready-course: .venv/ready
	grep -v '^-e' requirements-dev.txt > .venv/pins.txt
	$(BOOK)/python -m pip install --quiet -c .venv/pins.txt -e ".[course]"
	touch $@

.venv-test/ready: requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv-test
	$(TEST)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

.venv-test/ready-peers: .venv-test/ready
	$(TEST)/python -m pip install --quiet torch==2.13.0 -e ".[peers]"
	touch $@

.venv-lock/ready:
	$(PYTHON) -m venv .venv-lock
	$(LOCK)/python -m pip install --quiet "uv>=0.11"
	touch $@

# cffconvert needs an older jsonschema than Jupyter does.
.venv-citation/ready:
	$(PYTHON) -m venv .venv-citation
	.venv-citation/bin/python -m pip install --quiet "cffconvert>=2,<3"
	touch $@

.venv-actionlint/ready:
	$$(command -v micromamba || echo conda) create --quiet --yes --prefix "$(CURDIR)/.venv-actionlint" \
		--override-channels --channel conda-forge actionlint shellcheck
	touch $@
