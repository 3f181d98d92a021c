#pragma once

// Nests on which each step is tried.

#include <string>

#include "tests/random/nest.h"

namespace tunectl::outcome {

inline random::Nest nest(const std::string& body) {
  return random::nestOf({{"a", "double", 2},
                         {"b", "double", 2},
                         {"c", "double", 2},
                         {"x", "double", 1},
                         {"y", "double", 1}},
                        body + '\n');
}

inline random::Nest relaxed(random::Nest strict) {
  strict.isRelaxed = true;
  return strict;
}

inline const std::string kRows = "for (int i = 1; i < n; i++) ";
inline const std::string kColumns = "for (int j = 1; j < m; j++) ";
inline const std::string kGrid = kRows + kColumns;

inline random::Nest integers(const std::string& type, const std::string& statement) {
  return random::nestOf({{"a", "int", 2}, {"y", type, 1}}, kGrid + statement + '\n');
}

inline const random::Nest kTranspose = nest(kGrid + "a[i][j] = b[j][i];");
inline const random::Nest kProduct =
    nest(kGrid + "for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];");
/// Each element needs its left and its upper right neighbours.
inline const random::Nest kWave = nest(kGrid + "a[i][j] = a[i][j - 1] - a[i - 1][j + 1];");
inline const random::Nest kTwoLoops = nest(kRows + "x[i] = a[0][i];" + kRows + "y[i] = x[i + 1];");
inline const random::Nest kTwoStatements = nest(kRows + "{ x[i] = a[0][i]; y[i] = x[i - 1]; }");
inline const random::Nest kWorkRow =
    nest(kRows + "{" + kColumns + "x[j] = a[i][j];" + kColumns + "b[i][j] = x[j]; }");
inline const random::Nest kRowSums =
    nest(kRows + "{ double s = x[i];" + kColumns + "s += a[i][j]; y[i] = s; }");
inline const random::Nest kFilter = nest(kRows + "for (int k = 1; k < 4; k++) y[i] += x[i + k];");

}  // namespace tunectl::outcome
