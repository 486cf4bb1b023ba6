PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# PyTorch's build: auto, cpu or cuda. tools/install.py says how auto chooses.
TORCH ?= auto
RUNS := .venv/.runs-$(TORCH)
DEV := .venv/.dev-$(TORCH)
LOWEST ?= .venv-lowest

.PHONY: install detector demo test test-slow test-lowest lint pins

demo: $(RUNS)
	$(BIN)/trace-audio run --cores all

install: $(RUNS)

test: $(DEV)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m "not slow"

# Real weights, kills, packaging and the panel. TEST_FLAGS=--slurm adds a real single-node SLURM.
test-slow: $(DEV)
	$(BIN)/pytest -m slow $(TEST_FLAGS)

# The fast tests, with each dependency at the lower bound that pyproject.toml gives it.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -m "not slow" $(TEST_FLAGS)

# The detector that ships in the package, from the data that docs/accuracy.md describes.
detector: $(RUNS)
	$(BIN)/python tools/make_reference.py
	$(BIN)/trace-audio run calibrate --cores all --configfile config/detector.yaml
	cp results-detector/detectors/extended.json src/trace_audio/detectors/default.json

lint: $(DEV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

# Run it on Linux, where the CUDA wheels are installed.
pins:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --editable ".[dev,torchaudio]"
	{ grep '^#' constraints.txt; $(BIN)/pip freeze --all --exclude-editable --exclude pip; } > .venv/pins
	mv .venv/pins constraints.txt

$(RUNS) $(DEV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python tools/install.py $(TORCH) $(if $(filter $@,$(DEV)),dev)
	rm -f .venv/.runs-* .venv/.dev-*
	touch $(RUNS) $@

# Beside a CPU-only torch, torchaudio fails at import and takes transformers' models with it.
$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) tools/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --no-compile --constraint $(LOWEST)/constraints.txt --editable ".[dev,torchaudio]"
	$(LOWEST)/bin/python -c "import torchaudio" || $(LOWEST)/bin/pip uninstall --yes torchaudio
	touch $@
