# Each target makes the environment in .venv first, with uv if it is there.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# Three at once even on two cores, since many tests wait for another process. Without bytecode,
# each of them would compile every test anew.
PYTEST := env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -q -rsfE -n 3 --dist loadfile \
	--no-loadscope-reorder

.PHONY: test test-all lint format docs promises

test: $(READY)
	$(PYTEST) -m 'not extra'

test-all: test
	.ci/tools
	$(PYTEST) -m extra
	packaging/check_dist.sh
	UV=$(BIN)/uv packaging/check_wheels.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python packaging/reference.py

promises: $(READY)
	$(BIN)/python -m tests.promises.surface

$(READY): pyproject.toml
	if command -v uv >/dev/null; then \
		uv venv -q --allow-existing --python '>=3.11' .venv && \
		uv pip install -q --python $(BIN)/python --compile-bytecode -e '.[dev]'; \
	else \
		$(PYTHON) -m venv .venv && $(BIN)/pip install -q -e '.[dev]'; \
	fi
	touch $@
