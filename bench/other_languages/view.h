#pragma once

/// A square of numbers that someone else owns, row by row.
template <typename T>
class Square {
 public:
  Square(T* data, int n) : data_(data), n(n) {}
  T& operator()(int i, int j) const { return data_[i * n + j]; }
  int size() const { return n; }

 private:
  T* data_;
  int n;
};

template <typename Body>
void forEach(int first, int last, Body body) {
  for (int i = first; i < last; i++)
    for (int j = first; j < last; j++) body(i, j);
}
