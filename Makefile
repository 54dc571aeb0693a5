PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: help book test lint browser audit bench

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-6s %s\n", $$1, $$2 }' Makefile

book: .venv/.with-book ## Build the book into _build/html; needs no torch and no model
	$(BIN)/jb build . -W

test: lint browser ## Run the linters, then every test; ARGS go to pytest
	$(BIN)/pytest $(ARGS)

lint: .venv/.with-test ## Run ruff, mypy and the import contract
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

audit: ## Audit SmolLM3-3B on 8 people from the Adult table (downloads 6.2 GB)
	@echo "This installs torch, downloads SmolLM3-3B (6.2 GB) and audits 8 people from the Adult table."
	@echo "The audit takes about 5 minutes on a recent CPU, and 20 on an older two-core one."
	@$(MAKE) --no-print-directory --silent .venv/.with-transformers
	$(BIN)/thinkaudit run adult --model HuggingFaceTB/SmolLM3-3B --n 8 --out runs/adult
	$(BIN)/thinkaudit summary runs/adult

bench: .venv/.with-transformers ## Time an audit; ARGS go to benchmarks/audit.py
	$(BIN)/python benchmarks/audit.py $(ARGS)

browser: .venv/.with-test
	@if command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null; then :; \
	elif $(BIN)/playwright install chromium; then :; \
	else echo "The tests need Chromium on PATH. On Debian: sudo apt-get install chromium" >&2; exit 1; fi

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("thinkaudit needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/.with-book: EXTRAS = book
.venv/.with-transformers: EXTRAS = transformers
.venv/.with-test: EXTRAS = book,test,transformers,cluster

.venv/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing thinkaudit[$(EXTRAS)] into .venv"
	$(INSTALL) ".[$(EXTRAS)]"
	@touch $@
