#pragma once

/* What the file that is generated for each random nest gives the driver, in C. */

struct Array {
  int elementBytes;
  int isFloating;
  int rank;
};

struct Call {
  int n, m, steps, side, wide;
  int alias, aliased; /* Where they differ, the first array starts one element into the second. */
};

typedef void Kernel(const struct Call* call, void** arguments);

extern const struct Array arrays[];
extern const int arrayCount;
extern const struct Call calls[];
extern const int callCount;
extern Kernel* const original;
extern Kernel* const variants[];
extern const int variantCount;

extern int rewrittenLoopsRan;
#define TUNECTL_RAN(region) (rewrittenLoopsRan = 1)
