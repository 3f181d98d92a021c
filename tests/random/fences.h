#pragma once

/* The arrays of one call, laid out so that a stray access faults. */

#include "driver.h"

/* In place of those of the call before. */
void allocate(const struct Call* call);

/* Runs the traced original on a copy, and so learns what it computes and which bytes it touches. */
void runTraced(const struct Call* call);

/* Whether a fault would have shown: the original changed something, and left it finite. */
int isTelling(void);

/* Puts the last element that the original touches of each array just below an unreadable page, or
 * else the first just above one. Pages outside the range that it stores to are read-only. */
void fence(int isAtEnd);

/* Runs it on fresh data between the fences. */
void runFenced(Kernel* kernel, const struct Call* call);

struct Place {
  int array; /* Negative for no place. */
  long element;
};

/* The first element in which the last run differs from the traced one. Any NaN equals any NaN. */
struct Place firstDifference(void);

/* Of an address in or near a fenced array. */
struct Place placeOf(const void* address);
int isReadable(struct Place place);
