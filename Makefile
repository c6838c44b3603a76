BIN := .venv/bin

.PHONY: install demo test test-quick lint check-install bench

install: .venv/installed

.venv/installed: pyproject.toml .python-version
	@scripts/make-environment $(PYTHON)
	scripts/install $(BIN)/python .venv --compile-bytecode --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/emoglot label examples/posts.csv -o labelled.csv
	@$(BIN)/python examples/show.py labelled.csv

test: install
	scripts/install-browser $(BIN)/python
	$(BIN)/pytest

test-quick: install
	$(BIN)/pytest $(addprefix tests/,classify corpus datasets exports languages statistics text) \
		tests/test_cli.py tests/test_stage_versions.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is the folder of corpora that docs/training.md describes. ONLY names some of the rows.
bench: install
	@test -n "$(DATA)" || { echo "Name the data folder: make bench DATA=..." >&2; exit 1; }
	$(BIN)/python benchmarks/table.py $(DATA) $(if $(ONLY),--only $(ONLY))

check-install: install
	scripts/check-install $(BIN)/python
