#pragma once

#include <vector>

template <typename T>
class Grid {
 public:
  Grid(int rows, int columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}

  T& operator()(int i, int j) { return cells_[i * columns_ + j]; }
  const T& operator()(int i, int j) const { return cells_[i * columns_ + j]; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }

  template <typename Body>
  void forInterior(Body body) const {
    for (int i = 1; i < rows_ - 1; i++)
      for (int j = 1; j < columns_ - 1; j++) body(i, j);
  }

 private:
  int rows_, columns_;
  std::vector<T> cells_;
};
