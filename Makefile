# Each target makes the virtual environment that it needs. Only Python 3.11+ is assumed.
PYTHON ?= python3

BOOK := .venv/bin

.PHONY: book slides serve pdf proofs edition publish lab clean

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

publish: .venv/ready-course
	$(BOOK)/notes-lib publish

# The settings in .jupyter show Markdown pages typeset, and hide the folders that hold solutions.
lab: .venv/ready-lab
	JUPYTER_CONFIG_PATH="$(CURDIR)/.jupyter" $(BOOK)/jupyter lab book/index.ipynb --ServerApp.root_dir=.

# Needs Coq and no environment. The script says how to install Coq.
proofs:
	$(PYTHON) proofs/check.py

clean:
	rm -rf _build

.venv/ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BOOK)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/ready-lab: .venv/ready
	$(BOOK)/python -m pip install --quiet -e ".[lab]"
	touch $@

.venv/ready-course: .venv/ready coursework/requirements.txt
	$(BOOK)/python -m pip install --quiet -r coursework/requirements.txt
	touch $@

# The project's own tests, which a course and the student edition do not have.
-include tests/targets.mk
