TEST_PROGRAMS += $(TEST_BUILD)/system/read_periods

$(TEST_BUILD)/system/read_periods: tests/system/read_periods.c $(SYMBOLIZER_ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_WARNINGS) $(SYMBOLIZER_CPPFLAGS) $< $(SYMBOLIZER_ARCHIVE) -o $@ \
		$(SYMBOLIZER_LIBS)
