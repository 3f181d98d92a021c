// The C that loads NVIDIA's driver and keeps a region's buffers in step. `$` stands for `tunectl_`,
// which keeps each name clear of the user's macros.

#include <array>

#include "compiler/codegen/c/prelude.h"
#include "compiler/ir/lists.h"

namespace tunectl::codegen {
namespace {

constexpr std::string_view kPlatform =
    R"(#if defined(__linux__) && !defined(__ANDROID__) && (TUNECTL_X86 || defined(__aarch64__))
#define TUNECTL_HAS_CUDA 1
#else
#define TUNECTL_HAS_CUDA 0
#endif
)";

// A GPU rounds to nearest, keeps denormals and never traps.
constexpr std::string_view kUsualRounding = R"(#if TUNECTL_X86
#define TUNECTL_ROUNDS_AS_GPU() ((TUNECTL_FP_STATE() & 0xffc0) == TUNECTL_FP_DEFAULT)
#else
#define TUNECTL_ROUNDS_AS_GPU() (TUNECTL_FP_STATE() >> 32 == 0)
#endif
)";

// 22 is MADV_POPULATE_READ, of Linux 5.14, which fails where a read would fault. A sanitizer knows
// of bounds that pages do not show.
constexpr std::string_view kReadable =
    R"(#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !TUNECTL_HAS_CUDA
#define TUNECTL_IS_READABLE(first, last) 0
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TUNECTL_IS_READABLE(first, last) 0
#endif
#endif
#ifndef TUNECTL_IS_READABLE
extern int $madvise(void *, unsigned long, int) __asm__("madvise");
extern int $page_size(void) __asm__("getpagesize");
#define TUNECTL_IS_READABLE(first, last) __extension__({ \
  const unsigned long $from = (unsigned long)(first) & -(unsigned long)$page_size(); \
  int $refused; \
  TUNECTL_UNSEEN($refused = $madvise((void *)$from, (unsigned long)(last) + 1 - $from, 22)); \
  !$refused; })
#endif
)";

// Leaves errno and the exception flags as they were.
constexpr std::string_view kUnseen = R"(#define TUNECTL_UNSEEN(statement) do { \
  const int $error = *$place_of_errno(); \
  const unsigned long $state = TUNECTL_FP_STATE(); \
  statement; \
  TUNECTL_SET_FP_STATE($state); \
  *$place_of_errno() = $error; \
} while (0)
#if TUNECTL_HAS_CUDA
extern int *$place_of_errno(void) __asm__("__errno_location");
#endif
)";

// A call owns its stream and its two blocks of memory. Making those takes longer than many a kernel
// runs, so one set is kept for the next call. No thread ever waits for another.
constexpr std::string_view kDriver = R"(#define TUNECTL_CUDA_RUN struct $cuda_run
#if TUNECTL_HAS_CUDA
#ifdef __cplusplus
#define TUNECTL_CUDA_FUNCTION __attribute__((__unused__)) inline
#else
#define TUNECTL_CUDA_FUNCTION __attribute__((__unused__)) static
#endif

static void *$dlsym(void *, const char *) __attribute__((__weakref__("dlsym")));
extern int $getpid(void) __asm__("getpid");

enum {
  $cu_init, $cu_device, $cu_retain, $cu_push, $cu_pop, $cu_load, $cu_function, $cu_launch,
  $cu_stream, $cu_drop, $cu_wait, $cu_allocate, $cu_free, $cu_pin, $cu_unpin, $cu_up, $cu_down,
  $cu_about, $cu_count
};
struct $cuda_memory {
  void *$stream;
  unsigned long $device, $device_bytes, $host_bytes;
  char *$host;
};
struct $cuda_driver {
  int $state, $process; /* 1 while it starts, and 2 after. */
  const char *$failure;
  void *$context, *$calls[$cu_count];
  unsigned long $witness, $identity; /* An allocation, which a reset would free with all that is kept. */
  char $is_taken;
  struct $cuda_memory $kept;
};
struct $cuda_buffer {
  long $bytes, $from, $to; /* Between the last two, the host's twin is the newer. */
  int $is_on_host, $is_stale;
  unsigned long $offset, $address;
};
struct $cuda_run {
  struct $cuda_driver *$driver;
  struct $cuda_memory $memory;
  struct $cuda_buffer *$buffers; /* The first holds what kernels report. */
  void *$module;
  const char *$failure;
  int $is_busy;
};
#define TUNECTL_CUDA_CALL(driver, name, types, arguments) __extension__({ int $result; \
  TUNECTL_UNSEEN($result = ((int (*) types)(driver)->$calls[name]) arguments); $result; })
#ifndef TUNECTL_DEVICE_FAILED
#define TUNECTL_DEVICE_FAILED(reason) ((void)0)
#endif
#define TUNECTL_CUDA_FAIL(run, reason) (TUNECTL_DEVICE_FAILED(reason), (void)((run)->$failure = reason))
#define TUNECTL_CUDA_TRY(run, name, types, arguments, reason) \
  if (!(run)->$failure && TUNECTL_CUDA_CALL((run)->$driver, name, types, arguments)) TUNECTL_CUDA_FAIL(run, reason)


/* No two allocations of a process have the same. 7 is CU_POINTER_ATTRIBUTE_BUFFER_ID. */
TUNECTL_CUDA_FUNCTION unsigned long $cuda_identity(struct $cuda_driver *$d) {
  unsigned long $id = 0;
  return TUNECTL_CUDA_CALL($d, $cu_about, (void *, int, unsigned long), (&$id, 7, $d->$witness)) ? 0 : $id + 1;
}

TUNECTL_CUDA_FUNCTION const char *$cuda_start(struct $cuda_driver *$d) {
  const char *const $names[$cu_count] = {
      "cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxPushCurrent_v2",
      "cuCtxPopCurrent_v2", "cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel",
      "cuStreamCreate", "cuStreamDestroy_v2", "cuStreamSynchronize", "cuMemAlloc_v2", "cuMemFree_v2",
      "cuMemAllocHost_v2", "cuMemFreeHost", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2",
      "cuPointerGetAttribute"};
  void *$library, *$context, *(*$dlopen)(const char *, int) = 0;
  int $device;
  /* Looked up, since a static program has none that works, and its linker would warn of that. */
  if ($dlsym) TUNECTL_UNSEEN($dlopen = (void *(*)(const char *, int))$dlsym(0, "dlopen"));
  if (!$dlopen) return "the program cannot load a GPU's driver: it is static, or needs -Wl,--no-as-needed -ldl";
  TUNECTL_UNSEEN($library = $dlopen("libcuda.so.1", 2));
  if (!$library) return "there is no driver for a GPU";
  for (int $k = 0; $k < $cu_count; $k++)
    if (!($d->$calls[$k] = $dlsym($library, $names[$k]))) return "the GPU's driver is too old";
  if (TUNECTL_CUDA_CALL($d, $cu_init, (unsigned), (0)) ||
      TUNECTL_CUDA_CALL($d, $cu_device, (int *, int), (&$device, 0)))
    return "there is no GPU";
  if (TUNECTL_CUDA_CALL($d, $cu_retain, (void **, int), (&$d->$context, $device)) ||
      TUNECTL_CUDA_CALL($d, $cu_push, (void *), ($d->$context)))
    return "the GPU cannot be used";
  if (!TUNECTL_CUDA_CALL($d, $cu_allocate, (unsigned long *, unsigned long), (&$d->$witness, 1)))
    $d->$identity = $cuda_identity($d);
  TUNECTL_CUDA_CALL($d, $cu_pop, (void **), (&$context));
  $d->$process = $getpid();
  return $d->$identity ? 0 : "the GPU has too little memory";
}

TUNECTL_CUDA_FUNCTION void $cuda_free(struct $cuda_driver *$d, struct $cuda_memory *$m) {
  if ($m->$device) TUNECTL_CUDA_CALL($d, $cu_free, (unsigned long), ($m->$device));
  if ($m->$host) TUNECTL_CUDA_CALL($d, $cu_unpin, (void *), ($m->$host));
  if ($m->$stream) TUNECTL_CUDA_CALL($d, $cu_drop, (void *), ($m->$stream));
  __builtin_memset($m, 0, sizeof *$m);
}

TUNECTL_CUDA_FUNCTION void $cuda_swap_kept(struct $cuda_run *$r) {
  struct $cuda_driver *$d = $r->$driver;
  const struct $cuda_memory $own = $r->$memory;
  if (__atomic_test_and_set(&$d->$is_taken, __ATOMIC_ACQUIRE)) return;
  $r->$memory = $d->$kept;
  $d->$kept = $own;
  __atomic_clear(&$d->$is_taken, __ATOMIC_RELEASE);
}

/* Whether all has gone well so far. */
TUNECTL_CUDA_FUNCTION int $cuda_wait(struct $cuda_run *$r) {
  if ($r->$is_busy && TUNECTL_CUDA_CALL($r->$driver, $cu_wait, (void *), ($r->$memory.$stream)))
    TUNECTL_CUDA_FAIL($r, "a kernel failed on the GPU");
  $r->$is_busy = 0;
  return !$r->$failure;
}

/* Returns the reason why the work was not done, or null. */
TUNECTL_CUDA_FUNCTION const char *$cuda_close(struct $cuda_run *$r) {
  void *$context;
  if ($cuda_wait($r)) $cuda_swap_kept($r);
  $cuda_free($r->$driver, &$r->$memory);
  TUNECTL_CUDA_CALL($r->$driver, $cu_pop, (void **), (&$context));
  return $r->$failure;
}

TUNECTL_CUDA_FUNCTION const char *$cuda_open(struct $cuda_run *$r, struct $cuda_buffer *$buffers, int $count) {
  static struct $cuda_driver $d;
  struct $cuda_memory *$m = &$r->$memory;
  unsigned long $bytes = 0, $host_bytes = 0;
  int $state = 0;
  if (__atomic_compare_exchange_n(&$d.$state, &$state, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    $d.$failure = $cuda_start(&$d);
    __atomic_store_n(&$d.$state, 2, __ATOMIC_RELEASE);
  } else if ($state == 1) {
    return "another thread is starting the GPU";
  }
  if ($d.$failure) return $d.$failure;
  if ($d.$process != $getpid()) return "the GPU was started before this process forked";
  if (TUNECTL_CUDA_CALL(&$d, $cu_push, (void *), ($d.$context))) return "the GPU cannot be used";
  __builtin_memset($r, 0, sizeof *$r);
  $r->$driver = &$d;
  $r->$buffers = $buffers;
  if ($cuda_identity(&$d) != $d.$identity) {
    TUNECTL_CUDA_FAIL($r, "the GPU has been reset, or has failed before");
    return $cuda_close($r);
  }
  for (int $k = 0; $k < $count; $k++) {
    $buffers[$k].$offset = $bytes;
    $bytes += ($buffers[$k].$bytes + 255) & -256;
    if ($buffers[$k].$is_on_host) $host_bytes = $bytes;
  }
  $cuda_swap_kept($r);
  if ($m->$device_bytes < $bytes || $m->$host_bytes < $host_bytes) {
    if ($host_bytes < $m->$host_bytes) $host_bytes = $m->$host_bytes;
    if ($bytes < $m->$device_bytes) $bytes = $m->$device_bytes;
    $cuda_free(&$d, $m);
    $m->$device_bytes = $bytes;
    $m->$host_bytes = $host_bytes;
    TUNECTL_CUDA_TRY($r, $cu_stream, (void **, unsigned), (&$m->$stream, 1), "the GPU cannot be used");
    TUNECTL_CUDA_TRY($r, $cu_allocate, (unsigned long *, unsigned long), (&$m->$device, $bytes),
                     "the GPU has too little memory");
    TUNECTL_CUDA_TRY($r, $cu_pin, (char **, unsigned long), (&$m->$host, $host_bytes),
                     "there is too little memory for transfers to the GPU");
    if ($r->$failure) return $cuda_close($r);
  }
  for (int $k = 0; $k < $count; $k++) $buffers[$k].$address = $m->$device + $buffers[$k].$offset;
  __builtin_memset($m->$host, 0, $buffers[0].$bytes);
  return 0;
}

/* `$known` holds the module once it is loaded, or its own address if it cannot be. */
TUNECTL_CUDA_FUNCTION int $cuda_load(struct $cuda_run *$r, void **$known, const char *$ptx) {
  void *$module = __atomic_load_n($known, __ATOMIC_ACQUIRE);
  if (!$module) {
    const int $error = TUNECTL_CUDA_CALL($r->$driver, $cu_load, (void **, const void *), (&$module, $ptx));
    if ($error) $module = $known;
    if ($error != 2) __atomic_store_n($known, $module, __ATOMIC_RELEASE); /* Memory may come free. */
  }
  $r->$module = $module;
  if ($module == $known) TUNECTL_CUDA_FAIL($r, "the GPU or its driver cannot take these kernels");
  return !$r->$failure;
}

/* The argument of a kernel that uses this buffer. */
TUNECTL_CUDA_FUNCTION const void *$cuda_send(struct $cuda_run *$r, int $k, int $is_written) {
  struct $cuda_buffer *$b = &$r->$buffers[$k];
  if ($b->$from < $b->$to) {
    TUNECTL_CUDA_TRY($r, $cu_up, (unsigned long, const void *, unsigned long, void *),
                     ($b->$address + $b->$from, $r->$memory.$host + $b->$offset + $b->$from,
                      $b->$to - $b->$from, $r->$memory.$stream), "a transfer to the GPU failed");
    $r->$is_busy = 1;
  }
  $b->$to = $b->$from;
  $b->$is_stale |= $is_written;
  return &$b->$address;
}

TUNECTL_CUDA_FUNCTION void $cuda_fetch(struct $cuda_run *$r, int $k, long $from, long $to) {
  struct $cuda_buffer *$b = &$r->$buffers[$k];
  if (!$b->$is_stale || $from >= $to) return;
  TUNECTL_CUDA_TRY($r, $cu_down, (void *, unsigned long, unsigned long, void *),
                   ($r->$memory.$host + $b->$offset + $from, $b->$address + $from, $to - $from,
                    $r->$memory.$stream), "a transfer from the GPU failed");
  $r->$is_busy = 1;
  $b->$is_stale = 0;
}

/* Before the host uses a buffer. */
TUNECTL_CUDA_FUNCTION void $cuda_take(struct $cuda_run *$r, int $k, int $is_written) {
  struct $cuda_buffer *$b = &$r->$buffers[$k];
  $cuda_fetch($r, $k, 0, $b->$bytes);
  if ($is_written) $b->$from = 0, $b->$to = $b->$bytes;
}

TUNECTL_CUDA_FUNCTION int $cuda_launch(struct $cuda_run *$r, const char *$name, long $blocks,
                                       unsigned $threads, const void **$arguments) {
  void *$function = 0;
  if ($blocks > 0x7fffffff) $r->$failure = "a kernel needs more blocks than a GPU has";
  TUNECTL_CUDA_TRY($r, $cu_function, (void **, void *, const char *), (&$function, $r->$module, $name),
                   "the GPU or its driver cannot take these kernels");
  TUNECTL_CUDA_TRY($r, $cu_launch,
                   (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
                    const void **, void **),
                   ($function, (unsigned)$blocks, 1, 1, $threads, 1, 1, 0, $r->$memory.$stream,
                    $arguments, 0), "a kernel did not start on the GPU");
  $r->$is_busy = 1;
  return !$r->$failure;
}

/* Whether the results may now be stored. */
TUNECTL_CUDA_FUNCTION int $cuda_finish(struct $cuda_run *$r) {
  const int *$reports = (const int *)$r->$memory.$host;
  $cuda_fetch($r, 0, 0, $r->$buffers[0].$bytes);
  if (!$cuda_wait($r)) return 0;
  if ($reports[0]) $r->$failure = "the GPU met a conversion out of range, the bits of a NaN, or zeros of both signs in fmax or fmin";
#ifndef __NO_MATH_ERRNO__
  if ($reports[1] && !$r->$failure) *$place_of_errno() = 33; /* EDOM */
#endif
  return !$r->$failure;
}

#define TUNECTL_CUDA_BUFFER struct $cuda_buffer
#define TUNECTL_CUDA_OPEN(run, buffers) $cuda_open(run, buffers, sizeof buffers / sizeof *buffers)
#define TUNECTL_CUDA_CLOSE(run) $cuda_close(run)
#define TUNECTL_CUDA_TWIN(run, k) ((run)->$memory.$host + (run)->$buffers[k].$offset)
#define TUNECTL_CUDA_LOAD(run, ptx) __extension__({ static void *$known; $cuda_load(run, &$known, ptx()); })
#define TUNECTL_CUDA_SEND(run, k, is_written) $cuda_send(run, k, is_written)
#define TUNECTL_CUDA_TAKE(run, k, is_written) $cuda_take(run, k, is_written)
#define TUNECTL_CUDA_FETCH(run, k, from, to) $cuda_fetch(run, k, from, to)
#define TUNECTL_CUDA_WAIT(run) $cuda_wait(run)
#define TUNECTL_CUDA_FINISH(run) $cuda_finish(run)
#define TUNECTL_CUDA_LAUNCH(run, name, blocks, threads, ...) __extension__({ \
  const void *$arguments[] = {__VA_ARGS__}; $cuda_launch(run, name, blocks, threads, $arguments); })
#endif
)";

Macro withOwnNames(std::string_view text) {
  std::string definition;
  for (const char c : text) definition += c == '$' ? "tunectl_" : std::string(1, c);
  return {definition};
}

}  // namespace

std::vector<Macro> driverMacros() {
  return mapped(std::array{kPlatform, kUsualRounding, kUnseen, kReadable, kDriver}, withOwnNames);
}

}  // namespace tunectl::codegen
