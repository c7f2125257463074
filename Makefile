BIN := .venv/bin

.PHONY: demo quick test lint bench

demo: .venv/installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

# The core, in under 20 seconds.
QUICK := verdict base/test_cache.py ecosystems/test_tables.py index/test_reread.py \
	derive/test_cutting.py store/test_envelopes.py verifier/test_verdicts.py \
	changes/test_comparison.py changes/test_since.py agents/test_agent_settings.py cli

quick: .venv/installed-dev
	$(BIN)/pytest -n auto $(addprefix tests/,$(QUICK)) $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache

# make bench ARGS="path/to/a/clone --peer 'name=its command'"
bench: .venv/installed-dev .venv/installed-bench
	$(BIN)/python benchmarks/run.py $(ARGS)
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/machines.py

# An environment that an older Python made is made again. `make PYTHON=...` names the interpreter.
.venv/python-version: .python-version
	@python=$$(sh .ci/find-python $(PYTHON)) && set -x && "$$python" -m venv --clear .venv
	cp .python-version $@

.venv/installed: pyproject.toml .venv/python-version
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml .venv/python-version
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
