#include "fences.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kMostArrays = 128 };

/* Of bytes, from an array's first. Empty where it ends at or before its start. */
struct Range {
  long begin, end;
};

struct Memory {
  long bytes;
  unsigned char *initial, *expected; /* With a page more on each side, as are the ranges below. */
  struct Range touched, stored;
  unsigned char *arena, *fenced;
  struct Range readable, writable;
};

static struct Memory memories[kMostArrays];
static long page;

static long arenaBytes(const struct Memory* memory) { return memory->bytes + 8 * page; }

static double valueAt(const struct Array* array, const unsigned char* at) {
  return array->elementBytes == sizeof(float) ? *(const float*)at : *(const double*)at;
}

static double floatingValue(enum Data data, long small, unsigned bits, int isFloat) {
  const double sign = bits & 1 ? -1 : 1;
  const unsigned chance = (bits >> 1) % 64;
  if (data != kPositive && data != kConstant && chance < 6) return sign * 0;
  if (data == kExtreme && chance == 6) return sign * (isFloat ? FLT_MAX : DBL_MAX) / 1024;
  if (data == kExtreme && chance == 7) return sign * (isFloat ? FLT_MIN : DBL_MIN) / 4;
  if (data == kNonFinite && chance == 6) return sign * INFINITY;
  if (data == kNonFinite && chance == 7) return NAN;
  return (double)small / 101;
}

static void fill(const struct Array* array, enum Data data, unsigned* state, unsigned char* at,
                 const unsigned char* end) {
  for (; at < end; at += array->elementBytes) {
    *state = *state * 1664525U + 1013904223U;
    const long drawn = (long)(*state >> 16);
    const long small = data == kConstant   ? -7
                       : data == kPositive ? drawn % 100 + 1
                                           : drawn % 201 - 100;
    if (!array->isFloating) {
      memcpy(at, &small, array->elementBytes); /* The low bytes come first. */
    } else if (array->elementBytes == sizeof(float)) {
      *(float*)at = (float)floatingValue(data, small, *state >> 9, 1);
    } else {
      *(double*)at = floatingValue(data, small, *state >> 9, 0);
    }
  }
}

static void widen(struct Range* range, long begin, long end) {
  if (range->end <= range->begin || begin < range->begin) range->begin = begin;
  if (end > range->end) range->end = end;
}

void* touch(void* element, int isStore) {
  for (int a = 0; a < arrayCount; ++a) {
    struct Memory* memory = &memories[a];
    const unsigned long at = (unsigned long)element - (unsigned long)memory->expected;
    if (at >= (unsigned long)memory->bytes + arrays[a].elementBytes) continue;
    widen(&memory->touched, (long)at, (long)at + arrays[a].elementBytes);
    if (isStore) widen(&memory->stored, (long)at, (long)at + arrays[a].elementBytes);
    return element;
  }
  abort();
}

static void run(Kernel* kernel, const struct Call* call, int isFenced) {
  void* arguments[kMostArrays];
  for (int a = 0; a < arrayCount; ++a)
    arguments[a] = isFenced ? memories[a].fenced : memories[a].expected;
  if (call->alias != call->aliased)
    arguments[call->alias] = (char*)arguments[call->aliased] + arrays[call->alias].elementBytes;
  callKernel(kernel, call, arguments);
}

void allocate(const struct Call* call) {
  if (arrayCount > kMostArrays) abort();
  page = sysconf(_SC_PAGESIZE);
  unsigned state = 1 + (unsigned)(call - calls);
  for (int a = 0; a < arrayCount; ++a) {
    struct Memory* memory = &memories[a];
    if (memory->arena) {
      free(memory->initial - page);
      free(memory->expected - page);
      munmap(memory->arena, arenaBytes(memory));
    }
    *memory = (struct Memory){.bytes = arrays[a].elementBytes};
    for (int k = 0; k < arrays[a].rank; ++k)
      memory->bytes *= arrays[a].rank == 3 ? call->side : call->wide;
    const long whole = memory->bytes + 3 * page;
    unsigned char *initial = malloc(whole), *expected = malloc(whole);
    memory->arena = mmap(NULL, arenaBytes(memory), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!initial || !expected || memory->arena == MAP_FAILED) abort();
    fill(&arrays[a], call->data, &state, initial, initial + whole);
    memcpy(expected, initial, whole);
    memory->initial = initial + page;
    memory->expected = expected + page;
  }
}

void runTraced(const struct Call* call) { run(traced, call, 0); }

int isTelling(void) {
  int changed = 0;
  for (int a = 0; a < arrayCount; ++a) {
    const struct Memory* memory = &memories[a];
    const struct Range stored = memory->stored;
    if (memcmp(memory->expected + stored.begin, memory->initial + stored.begin,
               stored.end - stored.begin) == 0) {
      continue;
    }
    changed |= a < arrayCount - 1; /* The last holds only scalars, stored after the loops. */
    for (long at = stored.begin; arrays[a].isFloating && at < stored.end;
         at += arrays[a].elementBytes) {
      if (!isfinite(valueAt(&arrays[a], memory->expected + at))) return 0;
    }
  }
  return changed;
}

static struct Range wholePages(const struct Memory* memory, struct Range range) {
  if (range.end <= range.begin) return (struct Range){0, 0};
  const long shift = memory->fenced - memory->arena;
  return (struct Range){(shift + range.begin) / page * page - shift,
                        (shift + range.end + page - 1) / page * page - shift};
}

static void protect(const struct Memory* memory, struct Range range, int rights) {
  if (range.end <= range.begin) return;
  if (mprotect(memory->fenced + range.begin, range.end - range.begin, rights) != 0) abort();
}

static void refresh(const struct Memory* memory, struct Range range) {
  memcpy(memory->fenced + range.begin, memory->initial + range.begin, range.end - range.begin);
}

void fence(int isAtEnd) {
  for (int a = 0; a < arrayCount; ++a) {
    struct Memory* memory = &memories[a];
    protect(memory, memory->readable, PROT_NONE);
    const long edge = isAtEnd ? memory->touched.end : memory->touched.begin;
    memory->fenced = memory->arena + 4 * page - edge % page;
    memory->readable = wholePages(memory, memory->touched);
    memory->writable = wholePages(memory, memory->stored);
    protect(memory, memory->readable, PROT_READ | PROT_WRITE);
    refresh(memory, memory->readable);
    protect(memory, memory->readable, PROT_READ);
    protect(memory, memory->writable, PROT_READ | PROT_WRITE);
  }
}

void runFenced(Kernel* kernel, const struct Call* call) {
  for (int a = 0; a < arrayCount; ++a) refresh(&memories[a], memories[a].writable);
  run(kernel, call, 1);
}

struct Place firstDifference(void) {
  for (int a = 0; a < arrayCount; ++a) {
    const struct Array* array = &arrays[a];
    const unsigned char *want = memories[a].expected, *got = memories[a].fenced;
    const struct Range range = memories[a].writable;
    if (memcmp(want + range.begin, got + range.begin, range.end - range.begin) == 0) continue;
    for (long at = range.begin; at < range.end; at += array->elementBytes) {
      if (memcmp(want + at, got + at, array->elementBytes) == 0) continue;
      if (array->isFloating && isnan(valueAt(array, want + at)) && isnan(valueAt(array, got + at)))
        continue;
      return (struct Place){a, at / array->elementBytes};
    }
  }
  return (struct Place){-1, 0};
}

struct Place placeOf(const void* address) {
  for (int a = 0; a < arrayCount; ++a) {
    const struct Memory* memory = &memories[a];
    if ((unsigned long)address - (unsigned long)memory->arena < (unsigned long)arenaBytes(memory))
      return (struct Place){
          a, ((const unsigned char*)address - memory->fenced) / arrays[a].elementBytes};
  }
  return (struct Place){-1, 0};
}

int isReadable(struct Place place) {
  const long at = place.element * arrays[place.array].elementBytes;
  return memories[place.array].readable.begin <= at && at < memories[place.array].readable.end;
}
