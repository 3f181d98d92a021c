#pragma once

/* What the file that is generated for each random nest and the driver give each other, in C. It
 * includes nothing, since every case would pay for that. */

struct Array {
  int elementBytes;
  int isFloating;
  int rank;
};

enum Data {
  kMixed,     /* From -1 to 1, with zeros of both signs. */
  kPositive,  /* Nothing that a division or a root minds, so any exception is the variant's own. */
  kConstant,  /* One negative value, so most stores under a condition never happen. */
  kExtreme,   /* Mixed, with some values near the limits of the type. */
  kNonFinite, /* Mixed, with some infinities and NaNs. */
};

struct Call {
  int n, m, steps, side, wide;
  int alias, aliased; /* Where they differ, the first array starts one element into the second. */
  enum Data data;
};

typedef void Kernel(void); /* `callKernel` knows the true type. */

void callKernel(Kernel* kernel, const struct Call* call, void** arguments);
extern const struct Array arrays[];
extern const int arrayCount;
extern const struct Call calls[];
extern const int callCount;
extern Kernel* const original;
extern Kernel* const traced; /* The original, not optimised, with each element under TOUCH. */
extern Kernel* const variants[];
extern const int variantCount;
extern const int comparesEnvironment; /* errno and the floating-point exceptions. */

void* touch(void* element, int isStore);
#define TOUCH(element, isStore) (*(__typeof__(element)*)touch(&(element), isStore))
#ifdef __clang__
#define UNOPTIMISED __attribute__((optnone))
#else
#define UNOPTIMISED __attribute__((optimize("O0")))
#endif

#ifdef LIGHTLY_OPTIMISED
#define TUNECTL_OPTIMISE(...) __attribute__((noinline, optimize(__VA_ARGS__, "O1")))
#endif

extern int rewrittenLoopsRan;
#define TUNECTL_RAN(region) (rewrittenLoopsRan = 1)
extern int gaveUp; /* A variant that was built without the original loops needed them. */
