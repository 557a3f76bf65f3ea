PYTHON ?= python3
BIN = .venv/bin
PIP = -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint bench rom

demo: .venv/ready
	@run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/gym-arcade train flappy-ppo --out $$run && \
	$(BIN)/gym-arcade record $$run --out $$run/flappy.gif

test: lint .venv/peer .venv-mlagents/ready
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --ignore tests/unity/mlagents
	.venv-mlagents/bin/pytest tests/unity/mlagents tests/test_conformance.py -k "mlagents"

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Gymnasium resizes the peer's frames with OpenCV.
bench: .venv/peer .venv-jax/ready
	$(BIN)/python $(PIP) -c constraints.txt --no-deps opencv-python-headless
	$(BIN)/gym-arcade bench $(SUITES)
	$(if $(filter ppo,$(or $(SUITES),ppo)),.venv-jax/bin/gym-arcade bench ppo)

rom:
	$(MAKE) -C integrations/BossArena-GbAdvance/source

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -c constraints.txt -e ".[all,dev]"
	touch $@

# The peer comes without its dependencies, because pygame would overwrite pygame-ce.
.venv/peer: .venv/ready
	$(BIN)/python $(PIP) -c constraints.txt --no-deps flappy-bird-gymnasium
	touch $@

# PPO's peers bring JAX and pins of their own.
.venv-jax/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-jax
	.venv-jax/bin/python $(PIP) -c constraints.txt -e ".[train]" sbx-rl rejax gymnax
	touch $@

# mlagents-envs needs an old protobuf, so it gets an environment of its own.
.venv-mlagents/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-mlagents
	.venv-mlagents/bin/python $(PIP) -c constraints.txt -e ".[mlagents]" pytest hypothesis
	touch $@
