#pragma once

/* C: a DMA engine at its least helpful. It spoils a copy's target at once, and copies only when it
   is waited for. It also counts, and holds the tuned code to a memory of MEMORY_BYTES. With
   ONLY_ROWS and ONLY_WIDTH, it takes no other size of copy. */

#include <stdlib.h>
#include <string.h>

enum { MostPending = 1 << 16 };

static struct LateCopy {
  long tag;
  char* to;
  const char* from;
  long bytes, rows, toPitch, fromPitch;
} pending[MostPending];
static long pendingCount, bytesIn, bytesOut, copyCount, launchesBesideCopies;

__attribute__((unused)) static void startCopy(long* total, struct LateCopy copy) {
  if (pendingCount == MostPending || copy.bytes <= 0 || copy.rows <= 0) abort();
#ifdef ONLY_ROWS
  if (copy.rows != ONLY_ROWS || copy.bytes != ONLY_WIDTH) abort();
#endif
  for (long row = 0; row < copy.rows; row++) memset(copy.to + row * copy.toPitch, 0x7b, copy.bytes);
  *total += copy.bytes * copy.rows;
  copyCount++;
  pending[pendingCount++] = copy;
}

__attribute__((unused)) static void finishCopies(long tag) {
  long kept = 0;
  for (long i = 0; i < pendingCount; i++) {
    const struct LateCopy copy = pending[i];
    if (copy.tag != tag) pending[kept++] = copy;
    for (long row = 0; copy.tag == tag && row < copy.rows; row++)
      memcpy(copy.to + row * copy.toPitch, copy.from + row * copy.fromPitch, copy.bytes);
  }
  pendingCount = kept;
}

#define TUNECTL_COPY_IN(tag, to, from, ...) \
  startCopy(&bytesIn, (struct LateCopy){tag, (char*)(to), (const char*)(from), __VA_ARGS__})
#define TUNECTL_COPY_OUT(tag, to, from, ...) \
  startCopy(&bytesOut, (struct LateCopy){tag, (char*)(to), (const char*)(from), __VA_ARGS__})
#define TUNECTL_WAIT(tag) finishCopies(tag)
#define TUNECTL_LAUNCH(tile, ...) (launchesBesideCopies += pendingCount > 0, tile(__VA_ARGS__))
#define TUNECTL_LOCAL_ALLOC(bytes) ((bytes) > MEMORY_BYTES ? abort() : (void)0, malloc(bytes))
#define TUNECTL_LOCAL_FREE(memory) (pendingCount > 0 ? abort() : free(memory))
