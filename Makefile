PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint install

run: $(READY)
	$(BIN)/streamlit run app.py

test: $(READY)
	$(BIN)/pytest -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Footnote needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	$(BIN)/python -m pip install --quiet --only-binary :all: -c constraints.txt -e '.[ocr]' \
		|| echo "The extra for text in pictures can't be installed here. Everything else works."
	$(BIN)/python -m compileall -q assistant
	touch $@
