/* Runs a random nest and its tuned variants on equal data, and prints a line for each variant.
 *
 * "same": arrays and margins hold the original's bytes, and the rewritten loops ran at a size that
 * would have shown a fault. "unproven": they hold those bytes, but the rewritten loops never ran at
 * such a size. Any other line says where they differ. */
#include "driver.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMargin = 512, kMostArrays = 128, kMostVariants = 256, kNoteBytes = 128 };

int rewrittenLoopsRan;

static unsigned char *initial[kMostArrays], *expected[kMostArrays], *actual[kMostArrays];
static size_t bytes[kMostArrays];

static double valueAt(const struct Array* array, const unsigned char* at) {
  return array->elementBytes == sizeof(float) ? *(const float*)at : *(const double*)at;
}

static void fill(const struct Array* array, unsigned char* at, const unsigned char* end) {
  static unsigned state = 1;
  for (; at < end; at += array->elementBytes) {
    state = state * 1664525U + 1013904223U;
    const long small = (long)(state >> 16) % 201 - 100;
    if (!array->isFloating) {
      memcpy(at, &small, array->elementBytes); /* The low bytes come first. */
    } else if (array->elementBytes == sizeof(float)) {
      *(float*)at = (float)small / 101;
    } else {
      *(double*)at = (double)small / 101;
    }
  }
}

static void allocate(const struct Call* call) {
  for (int a = 0; a < arrayCount; ++a) {
    size_t size = arrays[a].elementBytes;
    for (int k = 0; k < arrays[a].rank; ++k) size *= arrays[a].rank == 3 ? call->side : call->wide;
    bytes[a] = kMargin + size + kMargin;
    initial[a] = malloc(bytes[a]);
    expected[a] = malloc(bytes[a]);
    actual[a] = malloc(bytes[a]);
    fill(&arrays[a], initial[a], initial[a] + bytes[a]);
  }
}

static void run(Kernel* kernel, const struct Call* call, unsigned char** data) {
  void* arguments[kMostArrays];
  for (int a = 0; a < arrayCount; ++a) {
    memcpy(data[a], initial[a], bytes[a]);
    arguments[a] = data[a] + kMargin;
  }
  if (call->alias != call->aliased) {
    arguments[call->alias] = data[call->aliased] + kMargin + arrays[call->alias].elementBytes;
  }
  rewrittenLoopsRan = 0;
  kernel(call, arguments);
}

/* Infinities, NaNs and untouched arrays would agree whatever a variant did. */
static int isTelling(void) {
  int changed = 0;
  for (int a = 0; a < arrayCount; ++a) {
    if (memcmp(expected[a], initial[a], bytes[a]) == 0) continue;
    changed |= a < arrayCount - 1; /* The last holds only scalars, stored after the loops. */
    for (size_t at = 0; arrays[a].isFloating && at < bytes[a]; at += arrays[a].elementBytes) {
      if (!isfinite(valueAt(&arrays[a], expected[a] + at))) return 0;
    }
  }
  return changed;
}

static void noteDifference(const struct Call* call, char* note) {
  for (int a = 0; a < arrayCount; ++a) {
    if (memcmp(expected[a], actual[a], bytes[a]) == 0) continue;
    const struct Array* array = &arrays[a];
    for (size_t at = 0; at < bytes[a]; at += array->elementBytes) {
      const unsigned char *want = expected[a] + at, *got = actual[a] + at;
      if (memcmp(want, got, array->elementBytes) == 0) continue;
      if (array->isFloating && isnan(valueAt(array, want)) && isnan(valueAt(array, got))) continue;
      snprintf(note, kNoteBytes, "at n=%d m=%d steps=%d%s, a%d differs at element %ld", call->n,
               call->m, call->steps, call->alias != call->aliased ? " with overlap" : "", a,
               ((long)at - kMargin) / array->elementBytes);
      return;
    }
  }
}

int main(void) {
  static char differences[kMostVariants][kNoteBytes], proven[kMostVariants];
  if (arrayCount > kMostArrays || variantCount > kMostVariants) return 2;
  for (const struct Call* call = calls; call < calls + callCount; ++call) {
    allocate(call);
    run(original, call, expected);
    const int telling = isTelling();
    for (int v = 0; v < variantCount; ++v) {
      run(variants[v], call, actual);
      if (!differences[v][0]) noteDifference(call, differences[v]);
      if (telling && rewrittenLoopsRan) proven[v] = 1;
    }
    for (int a = 0; a < arrayCount; ++a) {
      free(initial[a]);
      free(expected[a]);
      free(actual[a]);
    }
  }
  for (int v = 0; v < variantCount; ++v)
    puts(differences[v][0] ? differences[v] : proven[v] ? "same" : "unproven");
  return 0;
}
