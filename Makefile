PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
BIN := $(VENV)/bin

.PHONY: figure demo test lint reference models accuracy experiments bench

demo: $(VENV)/core.installed
	$(BIN)/tolva predict examples/btk_variants.tsv --fasta examples/btk.fasta

test: $(VENV)/dev.installed
	$(BIN)/pytest

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(VENV)/core.installed
	$(BIN)/python scripts/development_reference.py $(DATA)

models: reference $(VENV)/dev.installed
	$(BIN)/python scripts/build_models.py $(DATA) $(MODELS)

accuracy: reference
	$(BIN)/python -m scripts.accuracy $(DATA)

experiments: reference $(VENV)/dev.installed
	$(BIN)/python -m tolva.experiments $(DATA) -o build/experiments $(OPTIONS)

figure: reference $(VENV)/dev.installed
	$(BIN)/tolva plot orthologs examples/btk_orthologs.fasta --region 1-170 --without go,orthologs,sites -o docs/btk-figure.png
	$(BIN)/tolva plot orthologs P18754 --structure $(DATA)/formats/structures/pdb1a12.ent.gz -o docs/rcc1-figure.png

bench: reference $(VENV)/dev.installed
	$(BIN)/python -m benchmarks $(SECTIONS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core.installed: pyproject.toml src/tolva/__init__.py | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/dev.installed: pyproject.toml src/tolva/__init__.py | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/core.installed
