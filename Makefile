PYTHON ?= python3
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
	mypy
	snakefmt --check Snakefile workflow/rules
	snakemake --lint

test-external: $(VENV)/installed
	pytest -m external

bench: $(VENV)/installed
	python -m benchmarks $(ONLY)

# Needs uv. Run after a change to the dependencies in pyproject.toml.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o envs/pins.txt

$(VENV)/installed: pyproject.toml envs/pins.txt
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --constraint envs/pins.txt --editable ".[dev]"
	touch $@
