# The second preload that holds the library's stacks against libunwind's.

TEST_PROGRAMS += $(TEST_BUILD)/oracle/liboracle.so

$(TEST_BUILD)/oracle/liboracle.so: tests/oracle/oracle.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_WARNINGS) $(PRELOAD_CPPFLAGS) -shared -fPIC $< -o $@ -Wl,-z,now
