#pragma once

// How C++ is told from C.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace tunectl {

/// Whether compilers take a file of this name for a C++ source.
inline bool isCppSourceName(std::string_view path) {
  constexpr std::array kEndings = {".cc", ".cpp", ".cxx", ".c++", ".cp", ".CPP"};
  return std::ranges::any_of(kEndings, [&](const char* one) { return path.ends_with(one); });
}

inline bool isCppHeaderName(std::string_view path) {
  constexpr std::array kEndings = {".hh", ".hpp", ".hxx", ".h++", ".tcc"};
  return std::ranges::any_of(kEndings, [&](const char* one) { return path.ends_with(one); });
}

/// For a file that is made from this one, and is to be compiled as it is.
inline std::string endingFor(std::string_view path) {
  return std::string(isCppSourceName(path) || isCppHeaderName(path) ? path.substr(path.rfind('.'))
                                                                    : ".c");
}

/// Such a compiler takes even a .c file for C++.
inline bool isCppCompilerName(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.find("++") != std::string_view::npos || name == "icpx" || name == "icpc" ||
         name == "mpicxx" || name == "mpiCC";
}

inline bool isCppStandard(std::string_view flag) {
  return flag.starts_with("-std=c++") || flag.starts_with("-std=gnu++");
}

/// The flags of a C++ source always name its standard.
bool areFlagsOfCpp(const auto& flags) { return std::ranges::any_of(flags, isCppStandard); }

bool usesLibcxx(const auto& flags) { return std::ranges::count(flags, "-stdlib=libc++") > 0; }

/// Where the file ends in `[FILE:]FUNCTION`, whose function may have scopes; npos if there is none.
inline size_t fileEndIn(std::string_view text) {
  for (size_t k = text.size(); k-- > 0;) {
    if (text[k] != ':') continue;
    if (k == 0 || text[k - 1] != ':') return k;
    --k;
  }
  return std::string_view::npos;
}

}  // namespace tunectl
