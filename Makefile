PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

.PHONY: study test lint test-external bench pins

study: $(VENV)/installed
	snakemake --cores all

test: lint
	pytest -n 2 --dist loadgroup

lint: $(VENV)/installed
	ruff check .
	ruff format --check .
	mypy --num-workers 2
	snakefmt --check Snakefile workflow/rules
	snakemake --lint

test-external: $(VENV)/installed
	pytest -m external -n 2 --dist loadgroup

# MadMiner brings PyTorch and does not import on Python 3.12 or newer, so it has an environment of
# its own, made only if its benchmark runs.
PYTHON_FOR_MADMINER ?= python3.11
MADMINER = $(VENV)/madminer
bench: $(VENV)/installed $(if $(filter fusion,$(or $(ONLY),fusion)),$(MADMINER)/installed)
	MADMINER_PYTHON=$(abspath $(MADMINER))/bin/python python -m benchmarks $(ONLY)

$(MADMINER)/installed: envs/madminer.txt | $(VENV)/installed
	$(PYTHON_FOR_MADMINER) -m venv $(MADMINER)
	$(MADMINER)/bin/python -m pip install --quiet --requirement envs/madminer.txt
	touch $@

# Needs uv. Takes the latest release of each dependency that pyproject.toml and Snakemake allow.
pins:
	uv pip compile pyproject.toml --extra dev --upgrade --python-version $(PYTHON_VERSION) \
		--no-header --no-annotate --quiet -o envs/pins.txt

$(VENV)/installed: pyproject.toml envs/pins.txt
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --constraint envs/pins.txt --editable ".[dev]"
	touch $@
