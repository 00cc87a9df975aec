PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint bench soak deb test-deb

demo: .venv/.product
	@$(BIN)/python -m demo

test: .venv/.tools
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/.tools
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.tools
	$(BIN)/python -m tests.benchmarks $(ARGS)

soak: .venv/.tools
	$(BIN)/python -m tests.soak $(ARGS)

deb: .venv/.product
	@packaging/build-deb

test-deb: .venv/.product
	packaging/check-deb $(ARGS)

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.tools: .venv/.product
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
