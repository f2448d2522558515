PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-live lint format reference migration pins peer

demo: $(VENV)/.installed
	@$(BIN)/signoff demo

# One worker more than two cores, since tests also wait for servers and browsers.
test: $(VENV)/.installed
	$(BIN)/pytest -q -n 3 --dist loadgroup

# Spends real money, with the keys in your environment. ARGS=--stand-ins spends none.
test-live: $(VENV)/.installed
	$(BIN)/pytest tests_live $(ARGS)

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed
	$(BIN)/ruff format -q .
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

reference: $(VENV)/.installed
	$(BIN)/python -m docs.generate

# Usage: make migration NAME="what changed"
migration: $(VENV)/.installed
	$(BIN)/python -m signoff.ledger.migrations "$(NAME)"
	$(BIN)/ruff format signoff/ledger/migrations

# The peer gets an environment of its own. Usage: make peer CORPUS=folder
peer: $(BIN)/uv
	$(BIN)/uv venv -q --allow-existing --python $(BIN)/python .venv-peer
	$(BIN)/uv pip install -q --python .venv-peer/bin/python -c constraints.txt -e . --group peer
	.venv-peer/bin/python -m benchmarks.peer $(CORPUS)

pins: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --no-header --no-annotate -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q uv

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt \
		-e '.[bedrock,browser,pdf,postgres,vertex]' --group dev
	@touch $@
