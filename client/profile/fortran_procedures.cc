#include "client/profile/fortran_procedures.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/language.h"

namespace tunectl::client {

std::set<std::string> proceduresDefinedIn(const std::string& path) {
  std::set<std::string> names;
  if (!isFortranName(path)) return names;
  std::ifstream text(path, std::ios::binary);
  for (std::string line; std::getline(text, line);) {
    line = lowercase(line.substr(0, line.find('!')));
    std::ranges::replace_if(
        line, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    std::istringstream words(line);
    for (std::string word, name; words >> word && word != "end";) {
      if ((word == "subroutine" || word == "function") && words >> name) names.insert(name);
    }
  }
  return names;
}

}  // namespace tunectl::client
