#pragma once

// Calls each kernel at several sizes, and prints every bit of what it leaves.

#include <cstdio>
#include <cstring>
#include <exception>
#include <vector>

template <typename T = double>
std::vector<T> numbers(int count, int seed = 0) {
  std::vector<T> values;
  for (int k = 0; k < count; k++) values.push_back(T((k * 7 + seed * 13) % 23 - 9) / T(3));
  return values;
}

template <typename T = double>
std::vector<std::vector<T>> matrix(int rows, int columns, int seed = 0) {
  std::vector<std::vector<T>> values;
  for (int k = 0; k < rows; k++) values.push_back(numbers<T>(columns, seed + k));
  return values;
}

inline void showBytes(const void* memory, size_t bytes) {
  unsigned long hash = bytes;
  for (size_t k = 0; k < bytes; k++)
    hash = hash * 31 + static_cast<const unsigned char*>(memory)[k];
  std::printf("%lx ", hash);
}

template <typename T>
void show(const T& value) {
  showBytes(&value, sizeof value);
}

template <typename T>
void show(const std::vector<T>& values) {
  for (const T& value : values) show(value);
}

template <typename Call>
void drive(const char* name, Call call) {
  std::printf("\n%s: ", name);
  std::fprintf(stderr, "calling %s\n", name);
  for (const int n : {0, 1, 2, 7, 18, 37}) {
    try {
      call(n);
    } catch (const std::exception&) {
      std::printf("thrown ");
    }
  }
}
