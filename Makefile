# With a ROS 2 distribution sourced, the environment is built on it. Without, it takes rclpy from wheels.
PYTHON ?= python3
VENV ?= .venv
ROS := $(if $(ROS_DISTRO),$(ROS_DISTRO),wheels)
ROS_EXTRA := $(if $(ROS_DISTRO),ros-sourced,ros-wheels)
PIP := $(VENV)/bin/python -m pip install --quiet
MODEL ?= ships
DATA := $(or $(KEELWATCH_DATA),../shared/data)
MESSAGES := $(wildcard src/perception_msgs/msg/* standins/*/msg/*)

.PHONY: demo test test-offline test-live test-afresh test-setup lint setup bench model

demo: setup
	$(VENV)/bin/python -m keelwatch.demo out/demo.mp4

test: test-offline test-live

# Under `make -j2` these take the time that the live tests leave.
test-offline: test-setup
	OMP_NUM_THREADS=1 nice $(VENV)/bin/python -m pytest -m "not (live or afresh)" -n 2 --dist worksteal

test-live: test-setup
	$(VENV)/bin/python -m pytest -m live

test-afresh: test-setup
	$(VENV)/bin/python -m pytest -m afresh

# One at a time, since all install into one environment.
test-setup:
	$(MAKE) -j1 setup $(VENV)/.has-test $(VENV)/.has-train

lint: $(VENV)/.has-lint $(VENV)/.has-train
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

setup: $(VENV)/.has-messages

bench: setup $(VENV)/.has-bench $(VENV)/.has-train .venv-peer/.ready
	$(VENV)/bin/python bench/speed.py --peer-python .venv-peer/bin/python
	$(VENV)/bin/python bench/speed.py --peer-python .venv-peer/bin/python --no-bf16 --only 640x512
	$(VENV)/bin/python bench/graphs.py
	$(VENV)/bin/python bench/graphs.py --no-bf16
	$(VENV)/bin/python bench/latency.py
	$(VENV)/bin/python bench/tracking.py --peer-python .venv-peer/bin/python --data $(DATA)
	$(VENV)/bin/python bench/empty_sea.py
	$(VENV)/bin/python bench/fine_tuning.py
	$(VENV)/bin/python bench/crack_accuracy.py --data $(DATA) --paper-every 6
	$(VENV)/bin/python bench/crack_speed.py --peer-python .venv-peer/bin/python
	$(VENV)/bin/python bench/crack_memory.py
	$(VENV)/bin/python bench/fusion_accuracy.py --data $(DATA)
	$(VENV)/bin/python bench/fusion_speed.py
	$(VENV)/bin/python bench/fusion_topics.py
	$(VENV)/bin/python bench/replays.py
	$(VENV)/bin/python bench/faults.py
	unshare -rn $(VENV)/bin/python bench/faults.py --link 3 --link 30
	$(VENV)/bin/python bench/soak.py
	$(VENV)/bin/python bench/gamma.py --data $(DATA) --out runs/gamma

# glibc would hand each large tensor back to the kernel, which costs a quarter of the speed.
model: $(VENV)/.has-train
	MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
	  $(VENV)/bin/python -m keelwatch.rebuild config/train-$(MODEL).yaml --data $(DATA) --out runs/$(MODEL)

# The wheels and a distribution must not mix, so changing between them starts afresh.
$(VENV)/.for-$(ROS):
	$(PYTHON) -m venv --clear $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	touch $@

$(VENV)/.has-base: pyproject.toml $(VENV)/.for-$(ROS)
	$(PIP) --editable '.[$(ROS_EXTRA)]'
	touch $@

$(VENV)/.has-messages: $(VENV)/.has-base $(MESSAGES)
	$(VENV)/bin/keelwatch setup-ros
	touch $@

$(VENV)/.has-%: $(VENV)/.has-base
	$(PIP) --editable '.[$(ROS_EXTRA),$*]'
	touch $@

# The peers bring opencv-python, which would remove CSRT from the product's environment.
.venv-peer/.ready: bench/peer-requirements.txt
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/python -m pip install --quiet -r $<
	touch $@
