#include "engine/dialect.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string_view>

namespace tunectl::engine {
namespace {

using Words = std::vector<std::string>;

/// Of the options for one subject, the last counts.
struct Choice {
  std::string_view subject;
  std::string_view option;  ///< One that ends in '=' stands for all with a value.
  std::optional<std::string_view> spelling = std::nullopt;  ///< Empty for a default; else itself.
};

constexpr auto kChoices = std::to_array<Choice>({
    {"standard", "-std="},
    {"standard", "-ansi"},
    {"c++ library", "-stdlib=libc++"},
    {"c++ library", "-stdlib=libstdc++", ""},
    {"exceptions", "-fno-exceptions"},
    {"exceptions", "-fexceptions", ""},
    {"rtti", "-fno-rtti"},
    {"rtti", "-frtti", ""},
    {"threads", "-pthread"},
    {"openmp", "-fopenmp"},
    {"openmp", "-fopenmp="},
    {"openmp", "-fno-openmp", ""},
    {"char", "-fsigned-char"},
    {"char", "-funsigned-char"},
    {"char", "-fno-signed-char", "-funsigned-char"},
    {"char", "-fno-unsigned-char", "-fsigned-char"},
    {"enums", "-fshort-enums"},
    {"enums", "-fno-short-enums", ""},
    {"packing", "-fpack-struct"},
    {"packing", "-fno-pack-struct", ""},
    {"packing limit", "-fpack-struct="},
    {"overflow", "-fwrapv"},
    {"overflow", "-fno-strict-overflow", "-fwrapv"},
    {"overflow", "-fno-wrapv", ""},
    {"overflow", "-fstrict-overflow", ""},
    {"overflow", "-ftrapv", ""},
    {"aliasing", "-fno-strict-aliasing"},
    {"aliasing", "-fstrict-aliasing", ""},
    {"extensions", "-fms-extensions"},
    {"extensions", "-fno-ms-extensions", ""},
    {"inline", "-fgnu89-inline"},
    {"inline", "-fno-gnu89-inline", ""},
    {"library", "-fno-builtin"},
    {"library", "-ffreestanding", "-fno-builtin"},
    {"library", "-fbuiltin", ""},
    {"library", "-fhosted", ""},
    {"constants", "-fsingle-precision-constant"},
    {"constants", "-fno-single-precision-constant", ""},
    {"rounding", "-frounding-math"},
    {"rounding", "-ffp-model=strict", "-frounding-math"},
    {"rounding", "-fno-rounding-math", ""},
    {"excess", "-fexcess-precision="},
    {"unit", "-mfpmath=sse", ""},
    {"unit", "-mfpmath=", "-mfpmath=387"},
    {"width", "-m16"},
    {"width", "-m32"},
    {"width", "-mx32"},
    {"width", "-m64", ""},
});

/// The liberties of -ffast-math, as bits.
enum Liberty : uint8_t {
  Associative = 1,
  Reciprocal = 2,
  NoSignedZeros = 4,
  NoTraps = 8,
  Identities = 16,
  Finite = 32,
  NoErrno = 64,
  Unsafe = Associative | Reciprocal | NoSignedZeros | NoTraps | Identities,
  Fast = Unsafe | Finite | NoErrno,
};

struct Switch {
  std::string_view on;
  std::string_view off;
  unsigned liberties;
  unsigned sign;  ///< The one among them that calls for this switch; none for Clang's synonyms.
};

constexpr auto kSwitches = std::to_array<Switch>({
    {"-ffast-math", "-fno-fast-math", Fast, Fast},
    {"-funsafe-math-optimizations", "-fno-unsafe-math-optimizations", Unsafe, Identities},
    {"-fassociative-math", "-fno-associative-math", Associative, Associative},
    {"-freciprocal-math", "-fno-reciprocal-math", Reciprocal, Reciprocal},
    {"-fno-signed-zeros", "-fsigned-zeros", NoSignedZeros, NoSignedZeros},
    {"-fno-trapping-math", "-ftrapping-math", NoTraps, NoTraps},
    {"-ffinite-math-only", "-fno-finite-math-only", Finite, Finite},
    {"-fno-math-errno", "-fmath-errno", NoErrno, NoErrno},
    {"-ffp-model=fast", "-ffp-model=precise", Fast, 0},
    {"-ffp-model=fast", "-ffp-model=strict", Fast, 0},
    {"-fapprox-func", "-fno-approx-func", Identities, 0},
    {"-fno-honor-nans", "", Finite, 0},
    {"-fno-honor-infinities", "", Finite, 0},
});

unsigned libertiesOf(const Words& options, bool isClang) {
  const auto level = std::find_if(options.rbegin(), options.rend(),
                                  [](const std::string& one) { return one.starts_with("-O"); });
  const std::string* fastLevel = level != options.rend() && *level == "-Ofast" ? &*level : nullptr;
  // gcc takes its level before any other option, and Clang where it stands.
  unsigned liberties = fastLevel != nullptr && !isClang ? unsigned{Fast} : 0;
  for (const std::string& option : options) {
    if (isClang && &option == fastLevel) liberties = Fast;
    for (const Switch& one : kSwitches) {
      if (option == one.on) liberties |= one.liberties;
      if (option == one.off && !option.empty()) liberties &= ~one.liberties;
    }
  }
  return liberties;
}

Words spellingOf(unsigned liberties) {
  Words words;
  unsigned said = 0;
  for (const Switch& one : kSwitches) {
    const bool isOn = (liberties & one.sign) == one.sign;
    if (isOn == ((said & one.sign) == one.sign)) continue;
    words.emplace_back(isOn ? one.on : one.off);
    said = isOn ? said | one.liberties : said & ~one.liberties;
  }
  return words;
}

}  // namespace

Words dialectOf(const Words& options, bool isClang) {
  Words dialect;
  std::set<std::string_view> settled;
  if (isClang) settled.insert("constants");  // It ignores the option.
  for (auto option = options.rbegin(); option != options.rend(); ++option) {
    const auto* choice = std::ranges::find_if(kChoices, [&](const Choice& one) {
      return one.option.ends_with('=') ? option->starts_with(one.option) : *option == one.option;
    });
    if (option->starts_with("-fno-builtin-")) {
      if (settled.insert(*option).second) dialect.push_back(*option);
    } else if (choice != kChoices.end() && settled.insert(choice->subject).second) {
      const std::string_view spelling = choice->spelling.value_or(*option);
      if (!spelling.empty()) dialect.emplace_back(spelling);
    }
  }
  std::ranges::reverse(dialect);
  // First, since Clang's -ffast-math takes back -frounding-math.
  const Words liberties = spellingOf(libertiesOf(options, isClang));
  dialect.insert(dialect.begin(), liberties.begin(), liberties.end());
  return dialect;
}

bool isFastMath(const Words& dialect) {
  return (libertiesOf(dialect, false) & (Associative | Reciprocal | Identities)) != 0;
}

Words flagsBearingOn(const Sensitivity& sensitivity, const Words& dialect) {
  const std::set<std::string>& calls = sensitivity.toLibraryCalls;
  unsigned liberties = sensitivity.toFloatingPoint ? libertiesOf(dialect, false) : 0;
  if (calls.empty() && liberties == NoErrno) liberties = 0;
  Words flags = spellingOf(liberties);
  const auto take = [&](const std::string& flag, bool bears) {
    if (bears && std::ranges::count(dialect, flag) > 0) flags.push_back(flag);
  };
  for (const char* width : {"-m16", "-m32", "-mx32"}) take(width, true);
  take("-frounding-math", sensitivity.toFloatingPoint);
  take("-mfpmath=387", sensitivity.toFloatingPoint);
  take("-fsingle-precision-constant", sensitivity.toDoubleConstants);
  take("-fno-builtin", !calls.empty());
  for (const std::string& name : calls) take("-fno-builtin-" + name, true);
  // SSE computes floats and doubles in their own precision, so there is no excess.
  const bool hasExcess =
      sensitivity.toHalfPrecision || std::ranges::count(flags, "-mfpmath=387") > 0;
  for (const std::string& flag : dialect) take(flag, hasExcess && flag.starts_with("-fexcess-"));
  std::ranges::sort(flags);
  return flags;
}

}  // namespace tunectl::engine
