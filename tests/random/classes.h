#pragma once

// What the C++ form of a nest is written with.

#include <memory>
#include <vector>

template <typename T, int Rank>
class Grid {
 public:
  Grid(T* data, int extent) : data_(data), extent_(extent) {}

  T& operator()(long i) const { return data_[i]; }
  template <typename... Rest>
  T& operator()(long i, Rest... rest) const {
    return (*this)[i](rest...);
  }

  decltype(auto) operator[](long i) const {
    if constexpr (Rank == 1) {
      return data_[i];
    } else {
      return Grid<T, Rank - 1>(data_ + i * (Rank == 3 ? extent_ * extent_ : extent_), extent_);
    }
  }

 private:
  T* data_;
  int extent_;
};

template <typename Index>
struct Range {
  struct Iterator {
    Index value;
    const Index& operator*() const { return value; }
    Iterator& operator++() { return ++value, *this; }
    bool operator!=(const Iterator& end) const { return value < end.value; }
  };
  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }

  Index first;
  Index last;
};

template <typename Index, typename Body>
void forEach(Index first, Index last, Body&& body) {
  for (Index i = first; i < last; ++i) body(i);
}

/// The pointers of a container of the library, set to memory that the driver has fenced.
struct Forged {
  void* pointers[3];

  Forged() = default;
  template <typename T>
  Forged(T* start, long length) : pointers{start, start + length, start + length} {}

  template <typename Container>
  operator Container&() {
    void* address = this;
    __asm__("" : "+r"(address) : : "memory");
    return *static_cast<Container*>(address);
  }
};
