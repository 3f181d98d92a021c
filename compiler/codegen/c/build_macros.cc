#include "compiler/codegen/c/instructions.h"

namespace tunectl::codegen {
namespace {

// The rounding mode, the exception flags and the traps, as one number.
constexpr const char* kFpState = R"(#if TUNECTL_X86
#define TUNECTL_FP_STATE() ((unsigned long)__builtin_ia32_stmxcsr())
#define TUNECTL_SET_FP_STATE(state) __builtin_ia32_ldmxcsr((unsigned)(state))
#define TUNECTL_FP_TRAPS(state) (~(state) & 0x1f80)
#define TUNECTL_FP_DEFAULT 0x1f80ul
#elif defined(__aarch64__)
#define TUNECTL_FP_STATE() __extension__({ unsigned long tunectl_c, tunectl_s; \
  __asm__ __volatile__("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(tunectl_c), "=r"(tunectl_s)); \
  tunectl_c << 32 | tunectl_s; })
#define TUNECTL_SET_FP_STATE(state) __asm__ __volatile__("msr fpcr, %0\n\tmsr fpsr, %1" \
  : : "r"((state) >> 32), "r"((state) & 0xffffffff))
#define TUNECTL_FP_TRAPS(state) ((state) >> 32 & 0x9f00)
#define TUNECTL_FP_DEFAULT 0ul
#else
#define TUNECTL_FP_STATE() 0ul
#define TUNECTL_SET_FP_STATE(state) ((void)(state))
#define TUNECTL_FP_TRAPS(state) 0
#define TUNECTL_FP_DEFAULT 0ul
#endif
)";

// 0 where the build cannot fuse a multiply-add, and 2 where only a trial can tell, since no macro
// shows -ffp-contract. Whoever knows that it does may define 1.
constexpr const char* kFusing =
    R"(#if defined(__FMA__) || defined(__AVX512F__) || defined(__ARM_FEATURE_FMA) || \
    (defined(__FP_FAST_FMA) && !TUNECTL_X86)
#define TUNECTL_FUSING 2
#else
#define TUNECTL_FUSING 0
#endif
)";

// The trial is built as the user's loops are. Where those cannot fuse, it is built as ours are:
// under -ffp-contract=fast, Clang fuses whatever a pragma says. It leaves no flag raised. In C++
// each caller has its own, since the linker would merge those of files with different flags.
constexpr const char* kFuses = R"(#ifdef __cplusplus
#define TUNECTL_FUSES() __extension__({ struct tunectl_caller; tunectl_fuses<tunectl_caller>(); })
template <class>
#else
#define TUNECTL_FUSES() tunectl_fuses()
static
#endif
#if TUNECTL_FUSING == 0 && TUNECTL_X86
__attribute__((__target__("fma")))
#endif
__attribute__((__unused__, __noinline__)) int tunectl_fuses(void) {
#if TUNECTL_FUSING == 0
  TUNECTL_UNFUSED_BODY
#endif
  volatile float tunectl_a = 1.0001220703125f, tunectl_b = 0.9998779296875f, tunectl_c = -1, tunectl_sum;
  const unsigned long tunectl_state = TUNECTL_FP_STATE();
  if (TUNECTL_FP_TRAPS(tunectl_state)) TUNECTL_SET_FP_STATE(TUNECTL_FP_DEFAULT);
  tunectl_sum = tunectl_a * tunectl_b + tunectl_c;
  if (TUNECTL_FP_STATE() != tunectl_state) TUNECTL_SET_FP_STATE(tunectl_state);
  return tunectl_sum == -1.0f / 67108864;
}
)";

}  // namespace

std::vector<Macro> buildMacros() {
  std::vector<Macro> macros = {
      {R"(#if defined(__x86_64__) && defined(__SSE2__)
#define TUNECTL_X86 1
#else
#define TUNECTL_X86 0
#endif
)"},
      // icx rearranges by default, and shows it by this macro alone.
      {R"(#if defined(__INTEL_LLVM_COMPILER) && defined(__NO_MATH_ERRNO__)
#pragma clang diagnostic warning "-W#pragma-messages"
#pragma message("tunectl: loops that keep their bits stay untuned without -fp-model=precise")
#define TUNECTL_REARRANGES 1
#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    (defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16)
#define TUNECTL_REARRANGES 1
#else
#define TUNECTL_REARRANGES 0
#endif
)"},
      // Under a sanitizer, -O3 would take gcc ten times as long.
      {R"(#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TUNECTL_LEVEL "O1"
#else
#define TUNECTL_LEVEL "O3"
#endif
)"},
      // gcc's options for one function. Clang optimises enough at any level.
      {R"(#ifdef __clang__
#define TUNECTL_OPTIMISE(...) __attribute__((__noinline__))
#else
#define TUNECTL_OPTIMISE(...) __attribute__((__noinline__, __optimize__(__VA_ARGS__)))
#endif
)"},
      {R"-(#ifdef __clang__
#define TUNECTL_UNFUSED_BODY _Pragma("clang fp contract(off)")
#else
#define TUNECTL_UNFUSED_BODY
#endif
)-"},
      {kFusing},
      // Beside inlined tests of their sizes, gcc may fuse the original loops otherwise.
      {R"(#if TUNECTL_FUSING != 0 && !defined(__clang__)
#define TUNECTL_APART __attribute__((__noinline__))
#else
#define TUNECTL_APART
#endif
)"},
      {kFpState},
      {kFuses}};
  extend(macros, instructionSetMacros());
  return macros;
}

}  // namespace tunectl::codegen
