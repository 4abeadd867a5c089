PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed
NODE_MODULES := vscode-client/node_modules/.package-lock.json

.PHONY: run install vsix test lint bench pins

run: vsix
	@if command -v code >/dev/null; then code --install-extension dist/tokenloupe.vsix --force; \
	else echo "No 'code' command was found: install dist/tokenloupe.vsix from VS Code's Extensions view."; fi
	"$(BIN)/tokenloupe" count --lines examples/support.prompt.md

install: $(INSTALLED)

$(INSTALLED): pyproject.toml vscode-client/requirements.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or newer is needed: make PYTHON=...')"
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet "pip>=25.1"
	"$(BIN)/python" -m pip install --quiet --constraint vscode-client/requirements.txt --editable ".[claude]" --group dev
	touch $@

$(NODE_MODULES): vscode-client/package-lock.json
	cd vscode-client && npm ci --no-audit --no-fund --loglevel=error

vsix: $(INSTALLED) $(NODE_MODULES)
	rm -rf vscode-client/bundled
	"$(BIN)/python" -m pip wheel --quiet --no-deps --wheel-dir vscode-client/bundled .
	cp LICENSE vscode-client/
	mkdir -p dist
	cd vscode-client && npm run --silent package

lint: $(INSTALLED) $(NODE_MODULES)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	cd vscode-client && npm run --silent lint

test: lint vsix
	"$(BIN)/python" -m pytest

bench: $(INSTALLED)
	"$(BIN)/python" -m tests.benchmarks

# The versions that the extension installs, and that the tests run on. This needs uv.
pins:
	uv pip compile pyproject.toml --extra claude --universal --python-version 3.11 --no-header --no-annotate --quiet \
		--output-file vscode-client/requirements.txt
