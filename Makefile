PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .uv/bin/uv
BIN := .venv/bin

.PHONY: install demo test lint format bench bench-speed bench-cost fuzz generate image

install: .venv/.installed

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv==$(UV_VERSION)

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --all-extras --compile-bytecode --python $(PYTHON)
	touch $@

# KEEP=1 leaves the cluster up and prints its kubeconfig.
demo: install
	$(BIN)/python -m dev.demo $(if $(KEEP),--keep)

# ARGS goes to pytest, as in ARGS=tests/unit.
test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# One after the other, even under -j: each needs the machine to itself.
bench:
	$(MAKE) bench-speed
	$(MAKE) bench-cost

# ARGS picks benchmarks, as in ARGS="webhook check".
bench-speed: install
	$(BIN)/python -m dev.bench $(ARGS)

# PLOT=docs/plan-use.svg also draws a day of plan use.
bench-cost: install
	$(if $(PLOT),$(UV) sync --frozen --all-extras --group bench)
	$(BIN)/python -m dev.simulation $(if $(PLOT),--plot $(PLOT))

image: install
	$(BIN)/python -m dev.image $(ARGS)

fuzz: install
	$(BIN)/python -m dev.fuzz $(ARGS)

generate: install
	$(BIN)/python -m dev.chart_schema > chart/values.schema.json
