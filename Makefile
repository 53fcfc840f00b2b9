# Each target sets up what it needs. The README gives the same commands without make.
PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
LOWEST ?= .venv-lowest
BIN = $(VENV)/bin
# The release that the networks' figures were measured with.
TORCH ?= torch==2.13.0
PAPERS = lsffsl ml-gal omkmc
# A quick part that reaches every dependency. The doctests in mlbench/ fit the algorithms.
LOWEST_TESTS = mlbench tests/data tests/stats tests/test_api.py tests/test_measures.py tests/test_writing.py \
	tests/experiment/test_assembly.py tests/report/test_request.py tests/report/test_terminal.py \
	tests/runner/test_processes.py::test_on_a_cluster_only_the_task_that_ends_its_worker_fails

.PHONY: demo test test-slow test-lowest lint index quick reproduce reports benchmark bench docs

demo: $(VENV)/.installed
	$(BIN)/mlbench run --algo lsffsl br ml-knn --dataset yeast --results build/demo > /dev/null
	$(BIN)/mlbench report --control lsffsl --results build/demo

test: $(VENV)/.installed-dev $(VENV)/.installed-deep
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-slow: $(VENV)/.installed-dev $(VENV)/.installed-deep
	$(BIN)/pytest -n auto --dist worksteal -m slow

# With a cache of its own, so that the two versions of numba do not replace each other's compiled code.
test-lowest: $(LOWEST)/.installed-lowest
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/pytest -n auto --dist worksteal $(LOWEST_TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

index: $(VENV)/.installed
	$(BIN)/python -m benchmarks.index

quick: $(PAPERS:%=quick-%)
quick-%: $(VENV)/.installed
	$(BIN)/mlbench reproduce $* --quick

reproduce: $(PAPERS:%=reproduce-%)
reproduce-%: $(VENV)/.installed
	$(BIN)/mlbench reproduce $*

reports: $(VENV)/.installed
	for paper in $(PAPERS); do $(BIN)/mlbench reproduce $$paper --report-only || exit; done
	$(BIN)/python -m benchmarks.pages

# For example: make benchmark OPTIONS="--scheduler tcp://head:8786", or OPTIONS="--shard 1/8 --results shard1"
benchmark: $(VENV)/.installed
	$(BIN)/python -m benchmarks.ship --no-predictions --results build/benchmark $(OPTIONS)

bench: $(VENV)/.installed-deep $(PEERS)/.installed-peers
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.speed --peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.reading
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.methods --peers $(PEERS)/bin/python
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.release
	$(BIN)/python -m benchmarks.commands
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.neural
	$(BIN)/python -m benchmarks.training

docs: $(VENV)/.installed-docs
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev,cluster,embed]"
	touch $(VENV)/.installed $@

# PyTorch goes first, so that the extra takes it as it is.
$(VENV)/.installed-deep: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "$(TORCH)"
	$(BIN)/python -m pip install --quiet --editable ".[deep]"
	touch $(VENV)/.installed $@

$(VENV)/.installed-docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $(VENV)/.installed $@

$(LOWEST)/.installed-lowest: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[dev,cluster]"
	touch $@

$(PEERS)/.installed-peers:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet scikit-multilearn-ng==0.0.8
	touch $@
