# The targets for those who work on the project itself. The Makefile includes them.
TEST := .venv-test/bin
LOCK := .venv-lock/bin

.PHONY: refresh test lint test-peers bench lock lint-publishing
.PHONY: test-figures test-rest test-weekly test-install test-lab test-oldest test-newest

CHAPTERS := $(wildcard book/*.ipynb)
PROBLEM_SETS := $(wildcard coursework/source/*/*.ipynb)

refresh: .venv-test/ready
	$(TEST)/notes-lib refresh $(CHAPTERS)

# Every core takes tests. nbval needs a notebook's cells on one worker, so it deals out files.
PARALLEL := --numprocesses auto --maxprocesses 8
PYTEST = $(TEST)/pytest $(PARALLEL)
MARKED := slow or site or browser or pdf or peers or proofs or adoption

test: lint
	$(PYTEST) --dist loadfile --nbval --nbval-current-env $(CHAPTERS) $(PROBLEM_SETS)
	$(PYTEST) --dist worksteal --doctest-modules src tests --ignore tests/peers -m "not ($(MARKED) or weekly)"

test-rest: .venv-test/ready-peers
	$(PYTEST) --dist loadscope -m "($(MARKED)) and not weekly"

test-weekly: .venv-test/ready-peers
	$(PYTEST) --dist loadscope -m weekly

lint: .venv-test/ready
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/pytest --quiet tests/lint

test-peers: .venv-test/ready-peers
	$(TEST)/pytest tests/peers

# Needs NOTES_LIB_MATPLOTLIB: see docs/runner.md.
test-figures: .venv-test/ready
	$(TEST)/pytest tests/browser/runner/with_matplotlib.py tests/browser/runner/test_moved_modules.py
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
	grep -v '^-e' requirements-dev.txt > .venv-lock/pins.txt
	echo "-e .[book,myst,lab,course]" | $(COMPILE) -c .venv-lock/pins.txt > .venv-lock/course.txt
	{ echo '# What an instructor needs besides. `make lock` writes this file.'; \
	  echo '-r ../requirements.txt'; \
	  grep -vxFf requirements.txt .venv-lock/course.txt; } > coursework/requirements.txt

.venv-test/ready: requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv-test
	$(TEST)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

.venv-test/ready-peers: .venv-test/ready
	$(TEST)/python -m pip install --quiet --no-compile torch==2.13.0 -e ".[peers]"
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
