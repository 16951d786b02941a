# libstipple.so. Its core is everything that a signal handler may call.

PRELOAD_CPPFLAGS := -Ipreload
PRELOAD_CORE_SOURCES := $(wildcard $(addsuffix /*.c,$(addprefix preload/,sys store sample unwind)))
PRELOAD_CORE_OBJECTS := $(PRELOAD_CORE_SOURCES:%.c=$(BUILD)/%.o)
PRELOAD_HOST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard preload/api/*.c preload/host/*.c preload/wrap/*.c))

# Hardening that aborts, or calls into libc, has no place in a handler. Wrappers must end in tail
# calls, whatever CFLAGS say, or they would show in stacks and in the host's backtraces.
PRELOAD_CFLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt -fno-lto \
	-fno-stack-protector -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS \
	-fno-builtin-bcmp -fasynchronous-unwind-tables -O2 -Wframe-larger-than=2048 -Wvla \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mno-outline-atomics)

# All that the core may use from outside itself. It takes no lock and allocates nothing.
PRELOAD_CORE_IMPORTS := _dl_find_object _r_debug __clone __errno_location _GLOBAL_OFFSET_TABLE_

$(BUILD)/preload/oldest.i: preload/oldest.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -E $< -o $@

$(BUILD)/preload/%.o: preload/%.c | $(BUILD)/preload/oldest.i
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) $(PRELOAD_CPPFLAGS) $(PRELOAD_CFLAGS) -c $< -o $@

# Here and below, the order keeps the variables that every process writes to ahead of the caches.
$(BUILD)/preload/core.o: $(BUILD)/preload/sample/session.o $(PRELOAD_CORE_OBJECTS)
	$(CC) -r -nostdlib $^ -o $@
	@imports=$$($$($(CC) -print-prog-name=nm) -u -j $@) && \
	if echo "$$imports" | grep -vxF $(addprefix -e ,$(PRELOAD_CORE_IMPORTS)); then \
		echo "$@: the handler may not call the functions above" >&2; exit 1; fi

# initfirst: be sampling before other libraries' constructors. now: no lazy binding in a handler.
# sort-section: BULKY arrays last. noseparate-code: two mappings fewer to make, copy and undo.
$(BUILD)/libstipple.so: $(PRELOAD_HOST_OBJECTS) $(BUILD)/preload/core.o preload/exports.map
	$(CC) -shared -nostartfiles $(LDFLAGS) $(filter %.o,$^) -o $@ \
		-Wl,--version-script=preload/exports.map,--build-id,-Bsymbolic-functions \
		-Wl,--sort-section=name,-z,noseparate-code \
		-Wl,-z,initfirst,-z,now,-z,nodelete,-z,defs,-z,noexecstack

-include $(PRELOAD_CORE_OBJECTS:.o=.d) $(PRELOAD_HOST_OBJECTS:.o=.d)
