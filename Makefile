PYTHON ?= python3
BIN := .venv/bin
# Other people's readers of our exports. Their pins conflict with ours, so they have an environment of their own.
PEERS := var/peers
APPIUM := var/appium

.PHONY: demo install test test-all test-slow test-cluster test-phone appium peers lint

demo: install  ## Install, then run a sweep on three simulated phones
	$(BIN)/phoneshell-pipeline sweep

install: .venv/.installed

test: .venv/.installed-dev  ## The quick tier
	$(BIN)/pytest -n 2 --dist worksteal

test-all: test test-slow test-cluster

test-slow: .venv/.installed-dev  ## Sweeps on simulated phones, the command line, Dagster and the browser
	$(BIN)/pytest -n 2 --dist worksteal -m 'slow and not cluster'

test-cluster: .venv/.installed-dev  ## Starts PostgreSQL, Redis and SeaweedFS on loopback; see docs/cluster.md
	$(BIN)/pytest -n 2 --dist worksteal -m cluster tests/cluster

test-phone: .venv/.installed-dev  ## The harmless driver tests on your own phone: make test-phone DEVICE=device_pool/NAME.yaml
	@test -n "$(DEVICE)" || { echo "name a device file, as in: make test-phone DEVICE=device_pool/rack-01.yaml"; exit 2; }
	@$(BIN)/pytest -q --tb=no -rN --timeout=1800 tests/backends/test_driver.py --phone="$(DEVICE)"

appium: $(APPIUM)/.installed  ## The real Appium server, from npm; tests find it through PHONESHELL_APPIUM

peers: $(PEERS)/.installed  ## ATIF's models and Inspect AI; tests find them through PHONESHELL_PEERS

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(APPIUM)/.installed: testkit/appium-package.json
	mkdir -p $(APPIUM)
	cp $< $(APPIUM)/package.json
	cd $(APPIUM) && npm install --no-package-lock --no-audit --no-fund --ignore-scripts --omit=optional
	touch $@

$(PEERS)/.installed: testkit/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet -r testkit/peers.txt
	touch $@

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev,ocr,mcp,bedrock,cluster]'
	touch $@ .venv/.installed
