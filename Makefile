PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint

demo: .venv/.installed
	$(BIN)/snakemake --cores all --quiet rules host
	@cat results/tables/results.md

test: .venv/.installed
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

# Real weights, kills, packaging and the panel. TEST_FLAGS=--slurm adds a real single-node SLURM.
test-slow: .venv/.installed
	$(BIN)/pytest -m slow $(TEST_FLAGS)

lint: .venv/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	touch $@
