PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .uv/bin/uv
BIN := .venv/bin
ISOLATED := $(BIN)/python -m dev.karpenter_bench.isolation

.PHONY: install demo playground test test-alerts test-image test-karpenter test-upgrades lint format bench bench-speed bench-cost bench-worlds bench-overlays fuzz generate image

install: .venv/.installed

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv==$(UV_VERSION)

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python $(PYTHON)
	touch $@

# KEEP=1 leaves the cluster up and prints its kubeconfig.
demo: install
	$(BIN)/python -m dev.demo $(if $(KEEP),--keep)

# A cluster in which to follow the walks in docs/. It runs until Ctrl-C.
playground: install
	$(BIN)/python -m dev.manual.playground build/playground.sh

# ARGS goes to pytest, as in ARGS=tests/unit. Files run side by side, unless ARGS has -n0.
test: install
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder $(ARGS)

# Runs the earlier releases from their commits, so it needs the repository's history.
test-upgrades: install
	$(BIN)/pytest tests/upgrades $(ARGS)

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
	$(if $(KARPENTER),$(MAKE) bench-overlays,@echo 'KARPENTER is not set, so the cost bench is left out: see docs/cost.md.')
	$(if $(KARPENTER),$(MAKE) bench-cost)
	$(if $(KARPENTER),$(MAKE) bench-worlds)

# ARGS picks benchmarks, as in ARGS="webhook check".
bench-speed: install
	$(BIN)/python -m dev.bench $(ARGS)

# These four need KARPENTER and VENEER_REFERENCE_DIR: see docs/cost.md.
test-karpenter: install
	$(ISOLATED) $(BIN)/pytest tests/karpenter $(ARGS)

# ARGS picks runs, as in ARGS="busy.none busy.cover". ARGS=--help lists them.
bench-cost: install
	set -f; $(BIN)/python -m dev.karpenter_bench $(ARGS)

# Seeded random worlds, each with no Veneer, with cover pools, and with cover.move.
bench-worlds: install
	$(BIN)/python -m dev.karpenter_bench 'world.*' --out build/bench-worlds $(ARGS)

bench-overlays: install
	$(ISOLATED) $(BIN)/python -m dev.karpenter_bench.overlay_pass $(ARGS)

# ARGS=--help lists the flags.
image: install
	$(BIN)/python -m dev.image $(ARGS)

# Runs what `make image` built. ENGINE and IMAGE stand for its --engine and --tag.
test-image: install
	$(BIN)/pytest tests/image $(ARGS)

# Needs promtool, which Prometheus's own downloads and Debian's package have, and conda-forge's lacks.
test-alerts: install
	$(BIN)/pytest tests/alerts $(ARGS)

fuzz: install
	$(BIN)/python -m dev.fuzz $(ARGS)

generate: install
	$(BIN)/python -m dev.chart_schema > chart/values.schema.json
