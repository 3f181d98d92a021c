#pragma once

// What a box of iterations touches of one array, and what tiled loops load of it.

#include "compiler/analysis/ioub/ioub.h"

namespace tunectl::analysis {

/// Iterations along each loop of a band. A mean over clipped tiles need not be whole.
using Box = std::vector<double>;

Box boxOf(const std::vector<int64_t>& sizes);

/// One array's references, as seen by a cache with lines of a given length.
class Footprint {
 public:
  Footprint(const BandArray& array, int64_t line);

  bool isRead() const { return isRead_; }
  bool uses(int loop) const;
  /// In the unit of capacities.
  double size(const Box& box) const;
  /// The share of size(box) that the box before it along `loop`, `step` iterations back, touched.
  double sharedFraction(const Box& box, int loop, double step) const;

 private:
  struct Term {
    int loop;
    double stride;
  };
  struct Dimension {
    std::vector<Term> terms;
    double spread;
    double unit;  ///< The length of an element along this dimension.
    double line;
  };
  struct Reach {
    double length;  ///< What is touched, in whole lines.
    bool dense;     ///< No line between the first and the last is skipped.
  };
  static Reach reach(const Dimension& dimension, const Box& box);

  std::vector<Dimension> dimensions_;
  bool isRead_;
};

/// Counts what the tilings of one band load into one cache. Not for several threads at once.
class Traffic {
 public:
  Traffic(const Band& band, const Cache& cache);

  const std::vector<Footprint>& arrays() const { return arrays_; }
  double footprint(const Box& box) const;
  bool fits(const Box& box) const { return footprint(box) <= capacity_; }
  /// Gives a loop the largest multiple of its granule that fits, or one; `whole` at most.
  void fill(Box& tile, size_t loop, double whole, double granule = 1) const;
  /// For tiles of the box `whole`, run in `order`; infinity where one tile does not fit.
  double loads(const Box& whole, const Order& order, const Box& tile, Edges edges) const;
  /// For each array, through how many inner tile loops that count kept it in the cache.
  const std::vector<size_t>& levels() const { return levels_; }

 private:
  /// Keeping an array's sub-domain at one level in the cache.
  struct Residence {
    double size;
    double loads;
  };
  void listResidences(const Box& whole, const Order& order, const Box& tile) const;
  void shareCapacity(size_t depth, double spare) const;

  std::vector<Footprint> arrays_;
  double capacity_;
  // Scratch space, since solving evaluates thousands of tilings.
  mutable std::vector<Residence> residences_;  ///< By array, then by level from the innermost.
  mutable std::vector<size_t> levels_;         ///< The level chosen for each array.
  mutable Box box_;
};

}  // namespace tunectl::analysis
