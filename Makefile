PYTHON ?= python3
BIN := .venv/bin
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)

.PHONY: demo test test-clients calibrate fluidsynth

demo: .venv/.installed fluidsynth
	@mkdir -p out
	@$(BIN)/moodgen generate --mood hopeful --style orchestral --seconds 60 --seed 1 \
		-o out/demo.wav -o out/demo.mid -o out/demo.png

test: .venv/.installed-dev fluidsynth
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

calibrate: .venv/.installed
	for style in presets/*.toml; do $(BIN)/moodgen calibrate $$style -o $$style --seeds 20 || exit; done

# $(call install,Debian package,Homebrew formula)
install = if command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(1); \
	elif command -v brew >/dev/null; then brew install $(2); \
	else echo "Install $(2) with your package manager, and run make again." >&2; exit 1; fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "moodgen needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(call install,python3-venv,python); }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed

# Debian's package is named for the library's major version.
fluidsynth: .venv/.installed
	@$(BIN)/python -c 'from moodgen.render.library import fluidsynth; fluidsynth()' 2>/dev/null || \
		{ $(call install,'^libfluidsynth[0-9]+$$',fluid-synth); }

.venv/.installed-clients: .venv/.installed-dev
	$(BIN)/pip install --quiet --editable '.[dev,clients]'
	@touch $@

test-clients: .venv/.installed-clients fluidsynth
	@command -v chromium >/dev/null || { $(call install,chromium,chromium); }
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q tests/clients
