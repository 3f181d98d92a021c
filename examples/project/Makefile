CPPFLAGS += -DREAL=double
CFLAGS += -O3 -march=native
BUDGET ?= 60s
KERNELS := src/product.c

out/sample: out/main.o $(KERNELS:src/%.c=out/%.tuned.o)
	$(CC) $(LDFLAGS) -o $@ $^

out/%.o: src/%.c | out
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

out/%.tuned.o: out/%.tuned.c
	$(CC) -iquote src $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Every build asks for the best form. The file is written only if that has changed.
out/%.tuned.c: src/%.c FORCE | out
	@tunectl best $< $(CPPFLAGS) --or-original -o $@ --depfile $@.d

out:
	mkdir -p $@

tune:
	for kernel in $(KERNELS); do \
	  tunectl submit $$kernel $(CPPFLAGS) --cc '$(CC) $(CFLAGS)' --budget $(BUDGET) || exit; \
	done

.PHONY: FORCE tune
.PRECIOUS: out/%.tuned.c
-include $(wildcard out/*.d)
