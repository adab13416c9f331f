# Every target does its own set-up. docs/development.md explains them.

VENV = .venv
STACK =
OUT = build/demo
LAB = build/lab
WORKERS = 2
ARGS =

PYTHON = "$(VENV)/bin/python"
PYTEST = $(PYTHON) -m pytest -q -rs -n $(WORKERS) --dist loadfile --no-loadscope-reorder

.PHONY: help demo lab test test-base test-browser test-slow test-runners test-packaging test-tfx-extra
.PHONY: lint docs bench fuzz pins setup python
.SILENT:
# The tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE
MAKEFLAGS += --no-print-directory

help: ## List the targets
	awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-15s %s\n", $$1, $$2 }' Makefile

# The path travels in the environment, so that neither make nor the shell reads anything into it.
unexport DATA
demo: export DEMO_DATA := $(value DATA)
demo: setup ## Run CsvExampleGen and ExampleInspector on taxi trips, or on DATA=folder
	"$(VENV)/bin/tfx-inspect" run "$${DEMO_DATA:-$$($(PYTHON) scripts/taxi.py)}" -o "$(OUT)" $(ARGS)
	echo "For the tfx-inspect command, run: source $(VENV)/bin/activate"

# Copies keep the outputs of a run out of the checkout. Nothing but the browser is contacted.
lab: setup ## Open the quick start in JupyterLab
	mkdir -p "$(LAB)"
	for notebook in notebooks/*.ipynb; do \
		[ -e "$(LAB)/$${notebook##*/}" ] || cp "$$notebook" "$(LAB)"; \
	done
	$(PYTHON) -m jupyterlab --ip=127.0.0.1 --allow-root --ServerApp.root_dir="$(LAB)" \
		--LabApp.default_url=/lab/tree/quickstart.ipynb --LabApp.news_url= \
		--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate \
		--LabApp.extension_manager=readonly $(ARGS)

test: setup ## Run the tests, with TFX
	$(PYTEST) $(ARGS)

test-base: ## Run the tests on Python 3.13, without TensorFlow
	$(MAKE) test VENV=.venv-base STACK=base

test-browser: setup ## Try the report's page in Chromium and in Firefox
	$(PYTEST) -m browser tests/report/html --browser chromium $(ARGS)
	$(PYTEST) -m browser tests/report/html --browser firefox $(ARGS)

test-slow: setup ## Run the notebooks, whole pipelines, Dask and worker processes
	$(PYTEST) --dist worksteal -m slow $(ARGS)

test-runners: setup ## Run the components on Flink, Spark and Prism (needs Java, Maven and Go)
	$(PYTHON) -m scripts.clusters.install
	$(PYTEST) -n 0 -m runners tests/runners $(ARGS)

test-packaging: setup ## Install the package in each way, into new environments
	$(PYTEST) --dist load -m "packaging and not tfx_extra" tests/packaging $(ARGS)

test-tfx-extra: setup ## Have plain pip install the tfx extra, and run a pipeline (slow)
	$(PYTEST) -n 0 -m tfx_extra tests/packaging $(ARGS)

lint: setup node_modules/.installed ## Check style, types and the import contract (needs Node)
	status=0; \
	for check in "ruff check" "ruff format --check" mypy "lint-imports --no-logo"; do \
		"$(VENV)/bin/"$$check || status=1; \
	done; \
	npm run --silent lint || status=1; \
	exit $$status

# The versions in package.json are exact, and a lock file would name the registry.
node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

# The copy has the checkout's layout, so that each link works in both.
docs: setup ## Rewrite docs/reference from the code, and build the manual in build/site
	TF_CPP_MIN_LOG_LEVEL=3 $(PYTHON) -m scripts.reference
	rm -rf build/manual
	mkdir -p build/manual
	cp -R README.md CHANGELOG.md LICENSE docs notebooks pipelines build/manual
	NO_MKDOCS_2_WARNING=1 $(PYTHON) -m mkdocs build --strict

bench: setup ## Measure speed and memory against TFDV and tf.data
	$(PYTHON) -m benchmarks $(ARGS)

fuzz: setup ## Fuzz the parsers (needs clang)
	$(PYTHON) -m fuzz $(ARGS)

pins: python ## Rewrite constraints/ from pyproject.toml; ARGS=--upgrade takes new releases
	python3 -m scripts.pins $(ARGS)

setup: python ## Only bring the environment up to date
	python3 -m scripts.environment "$(VENV)" $(STACK)

python:
	python3 -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null || { \
		echo "No usable Python was found: there is no python3, of 3.9 or later, on the PATH."; \
		echo "Install Python 3.11 if glibc is 2.39+ or this is Apple silicon, else Python 3.10."; \
		exit 1; \
	} >&2
