PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
WITH_TOOLS := .venv/.installed

.PHONY: run test lint install

run: $(READY)
	$(BIN)/streamlit run app.py

test: $(WITH_TOOLS)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(WITH_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(WITH_TOOLS)

$(WITH_TOOLS): $(READY)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Footnote needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	$(BIN)/python -m pip install --quiet --only-binary :all: -c constraints.txt -e '.[ocr]' \
		|| echo "The extra for text in pictures can't be installed here. Everything else works."
	$(BIN)/python -m compileall -q assistant
	touch $@
