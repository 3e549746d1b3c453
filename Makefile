BIN := .venv/bin

# Without cached bytecode, each process that a test starts would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test suite lint lowest benchmark

demo: .venv/base
	$(BIN)/sanet demo -o out

# The linters use one core, so the tests start beside them.
test: .venv/dev
	$(MAKE) --jobs 2 lint suite

suite: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests, with every dependency at the lowest version that pyproject.toml allows.
lowest:
	python3 -m venv .venv-lowest
	sed -nE 's/.*"([a-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > .venv-lowest/lowest.txt
	.venv-lowest/bin/pip install -c .venv-lowest/lowest.txt -e ".[dev]"
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest --numprocesses 2 --dist loadfile

benchmark: .venv/dev
	$(BIN)/python -m benchmarks.speed $(if $(SCENE),--scene "$(SCENE)") $(OPTIONS)

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

# Most of torch is never imported, so compiling it all would be a waste.
.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile -e ".[dev]"
	touch $@

$(BIN)/pip:
	python3 -m venv .venv
