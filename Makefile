PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# These ask for other versions of mcp and OpenTelemetry than ours. The hook's tests run on ours.
STRANDS := strands-agents opentelemetry-instrumentation opentelemetry-instrumentation-threading

.PHONY: demo test lint docs install

# Attacks ReconBot, repairs it, and scores the repair. Each demo starts with an empty memory.
demo: $(VENV)/.installed
	rm -rf .mayday/demo
	$(BIN)/mayday improve --home .mayday/demo

# The tests start hundreds of processes, which need not each compile the package again.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q mayday
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed-dev
	$(BIN)/python docs/generate.py

install: $(VENV)/.installed-dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[all,dev]'
	$(BIN)/python -m pip install -q -c constraints.txt --no-deps $(STRANDS)
	touch $@ $(VENV)/.installed
