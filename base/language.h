#pragma once

// How C, C++ and Fortran are told apart.

#include <algorithm>
#include <array>
#include <cctype>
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

inline std::string lowercase(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

inline bool isFixedFormName(std::string_view path) {
  constexpr std::array kEndings = {".f", ".for", ".ftn", ".fpp", ".f77"};
  const std::string name = lowercase(std::string(path));
  return std::ranges::any_of(kEndings, [&](const char* one) { return name.ends_with(one); });
}

inline bool isFortranName(std::string_view path) {
  constexpr std::array kEndings = {".f90", ".f95", ".f03", ".f08"};
  const std::string name = lowercase(std::string(path));
  return isFixedFormName(path) ||
         std::ranges::any_of(kEndings, [&](const char* one) { return name.ends_with(one); });
}

inline bool isFortranCompilerName(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.find("fort") != std::string_view::npos || name.ends_with("f95") ||
         name.ends_with("f90") || name.ends_with("f77");
}

/// C has a type of this name, and then the kind, for each kind of Fortran's `logical`.
inline constexpr std::string_view kLogicalTypePrefix = "fortran_logical";

/// Whether a name of Fortran's must become another in C.
inline bool isReservedInC(const std::string& name) {
  constexpr std::string_view kWords =
      " alignas alignof asm auto bool break case char const constexpr continue default defined do "
      "double else enum extern false float for goto i386 if inline int linux long main nullptr "
      "register restrict return short signed sizeof static static_assert stderr struct switch "
      "thread_local true typedef typeof typeof_unqual union unix unsigned void volatile while ";
  return kWords.find(' ' + name + ' ') != std::string_view::npos;
}

/// For a file that is made from this one, and is to be compiled as it is.
inline std::string endingFor(std::string_view path) {
  return std::string(isCppSourceName(path) || isCppHeaderName(path) || isFortranName(path)
                         ? path.substr(path.rfind('.'))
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
