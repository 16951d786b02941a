# `make bench` prints the table of docs/performance.md. ONLY picks measures by a pattern.

BENCH_PROGRAMS := $(foreach name,$(basename $(wildcard tests/bench/*.c)), \
	$(BUILD)/$(name)$(if $(filter lib%,$(notdir $(name))),.so))

$(TEST_BUILD)/bench/lib%.so: tests/bench/lib%.c
	@mkdir -p $(@D)
	$(CC) -shared -fPIC $(HOST_FLAGS)

$(TEST_BUILD)/bench/%: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS)

.PHONY: bench
bench: all $(BENCH_PROGRAMS) $(addprefix $(TEST_BUILD)/hosts/,storage_paths waiting)
	@BUILD=$(abspath $(BUILD)) ONLY='$(ONLY)' tests/bench/run
