// The user's own classes, templates and lambdas, in C++11.

#include <stdexcept>
#include <utility>

#include "driver.h"

namespace grid {

template <typename T>
class View {
 public:
  View(T* data, int rows, int columns) : data_(data), extents_{rows, columns} {}
  T& operator()(int i, int j = 0) const { return data_[i * extents_[1] + j]; }
  T& at(int i, int j) const {
    if (i >= extents_[0] || j >= extents_[1]) throw std::out_of_range("view");
    return (*this)(i, j);
  }
  View below(int rows) const {
    return View(data_ + rows * extents_[1], extents_[0] - rows, extents_[1]);
  }
  int rows() const { return extents_[0]; }
  int columns() const { return extents_[1]; }

 private:
  T* data_;
  int extents_[2];
};

struct Range {
  struct Iterator {
    int value;
    int operator*() const { return value; }
    void operator++() { ++value; }
    bool operator!=(Iterator other) const { return value < other.value; }
  };
  int first, last;
  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
};

template <typename Body>
void forAll(int rows, int columns, Body body) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) body(i, j);
}

// tuned: grid::transpose
void transpose(View<const double> from, View<double> to) {
  forAll(from.rows(), from.columns(), [=](int i, int j) { to.at(j, i) = from.below(i)(0, j); });
}

// tuned: grid::blend<float, 2>
// tuned: grid::blend<double, 3>
template <typename T, int Reach>
void blend(const View<T>& a, T weight) {
  for (int i : Range{0, a.rows() - Reach})
    for (int j : Range{0, a.columns()}) a(i, j) += weight * a(i + Reach, j);
}

template <typename T>
struct Line {
  T* cells;
  int count;
  void smooth(T weight);
};

// tuned: grid::Line<float>::smooth
template <typename Cell>
void Line<Cell>::smooth(Cell weight) {
  for (int i = 1; i < count; i++) cells[i - 1] += weight * cells[i];
}

}  // namespace grid

struct Vec {
  double x = 0, y = 0;
  Vec() = default;
  Vec(double first, double second) : x(first), y(second) {}
  Vec operator-(const Vec& other) const { return {x - other.x, y - other.y}; }
  Vec operator*(double factor) const { return Vec(x * factor, y * factor); }
  Vec& operator+=(const Vec& other) { return x += other.x, y += other.y, *this; }
  Vec shortened() const {
    if (x * x + y * y > 4) return *this * 0.5;
    return *this;
  }
};

// tuned: upwind
void upwind(const std::vector<Vec>& cells, std::vector<Vec>& faces) {
  for (std::size_t i = 1; i < cells.size(); i++) {
    const Vec still;
    const Vec donor = cells[i].x > 0 ? cells[i - 1] : cells[i];
    faces[i] = donor.y > 0 ? donor : still;
  }
}

enum class Wall : short { Open, Closed };

class Bodies {
 protected:
  std::vector<Vec> places_;
};

class Swarm : public Bodies {
 public:
  Swarm(int n, const double& pull) : pushes(n), pull_(pull) {
    for (const double x : numbers(n)) places_.push_back({x, x * x});
  }

  // tuned: Swarm::attract
  void attract(Wall wall) {
    for (size_t i = 0; i < places_.size(); i++) {
      Vec sum;
      for (const Vec& other : places_) sum += (other - places_[i]).shortened() * pull_;
      pushes[i] = wall == Wall::Closed ? sum * kDamping : sum;
      ++visits;
    }
  }

  std::vector<Vec> pushes;
  static int visits;

 private:
  static constexpr double kDamping = 0.75;
  const double& pull_;
};
int Swarm::visits = 0;

class Rod {
 public:
  Rod(int n, double* now, double* next) : n_(n), now_(now), next_(next) {}
  const double* now() const { return now_; }

  // tuned: Rod::cool
  void cool(int steps) {
    for (int t = 0; t < steps; t++) {
      for (int i = 1; i < n_ - 1; i++) next_[i] = now_[i - 1] * 0.25 + now_[i + 1] * 0.5;
      std::swap(now_, next_);
    }
  }

 private:
  int n_;
  double *now_, *next_;
};

// tuned: closures
double closures(int n, double* a, double gain) {
  const int stride = n;
  double total = 0;
  auto element = [a, stride](int i, int j) -> double& { return a[i * stride + j]; };
  auto add = [&](double value) { total += value * gain; };
  gain *= 2;
  for (int j = 0; j < n; j++) {
    int calls = 0;
    auto counted = [calls](int i) mutable { return i + ++calls; };
    for (int i = 0; i < n; i++) add(element(i, j) += counted(i) + calls);
  }
  return total;
}

void skipAhead(int& i) { i += 2; }

// tuned: steppedByReference
void steppedByReference(int n, double* a) {
  for (int i = 0; i < n; i++) {
    a[i] *= 2;
    skipAhead(i);
  }
}

// tuned: overloaded(int, float *)
void overloaded(int n, float* a) {
  for (int i = 0; i < n; i++) (i % 2 ? a[i] : a[n - 1 - i]) += 1;
}
void overloaded(int, double*) {}

// left: staleCopy: has a copy of 'gain', which may have changed
void staleCopy(int n, double* a, double gain) {
  auto scaled = [gain](double x) { return x * gain; };
  gain = 0;
  for (int i = 0; i < n; i++) a[i] = scaled(a[i]) + gain;
}

struct Law {
  virtual ~Law() = default;
  virtual double of(double x) const { return x; }
};

// left: dispatches: 'Law::of' is virtual
void dispatches(int n, double* a, const Law& law) {
  for (int i = 0; i < n; i++) a[i] = law.of(a[i]);
}

int live = 0;
struct Announced {
  Announced() { ++live; }
};
struct Scoped {
  ~Scoped() { --live; }
};

// left: constructs: the constructor of 'Announced' has effects
void constructs(int n, double* a) {
  for (int i = 0; i < n; i++) Announced(), a[i] = 0;
}

// left: destroys: the destructor of 'Scoped' has effects
void destroys(int n, double* a) {
  for (int i = 0; i < n; i++) {
    const Scoped scope;
    a[i] = 0;
  }
}

// left: setsOnce: 'first' outlives the loops
void setsOnce(int n, double* a) {
  for (int i = 0; i < n; i++) {
    static const double first = a[i];
    a[i] -= first;
  }
}

template <typename T, int Reach>
void driveBlend(int n) {
  std::vector<T> a = numbers<T>(n * 2 * n);
  grid::blend<T, Reach>({a.data(), 2 * n, n}, 2);
  show(a);
}

int main() {
  drive("grid::transpose", [](int n) {
    std::vector<double> a = numbers(n * (n + 1)), b(a.size());
    grid::transpose({a.data(), n, n + 1}, {b.data(), n + 1, n});
    show(b);
    try {
      grid::transpose({b.data(), n, n + 1}, {a.data(), n, n});
    } catch (const std::out_of_range&) {
      show(a);
    }
  });
  drive("grid::blend<float, 2>", driveBlend<float, 2>);
  drive("grid::blend<double, 3>", driveBlend<double, 3>);
  drive("other instances", [](int n) { driveBlend<float, 3>(n), driveBlend<int, 2>(n); });
  drive("grid::Line<float>::smooth", [](int n) {
    std::vector<float> a = numbers<float>(n);
    grid::Line<float>{a.data(), n}.smooth(3), show(a);
  });
  drive("upwind", [](int n) {
    const std::vector<double> a = numbers(n), b = numbers(n, 1);
    std::vector<Vec> cells, faces(a.size());
    for (std::size_t i = 0; i < a.size(); i++) cells.emplace_back(a[i], b[i]);
    upwind(cells, faces);
    for (const Vec& face : faces) show(face.x), show(face.y);
  });
  drive("Swarm::attract", [](int n) {
    const double pull = 0.125;
    Swarm swarm(n, pull);
    for (const Wall wall : {Wall::Open, Wall::Closed}) swarm.attract(wall), show(swarm.pushes);
    show(Swarm::visits);
  });
  drive("Rod::cool", [](int n) {
    std::vector<double> a = numbers(n), b = numbers(n, 1);
    Rod rod(n, a.data(), b.data());
    rod.cool(n % 3 + 2);
    show(a), show(b), show(rod.now() == a.data());
  });
  drive("closures", [](int n) {
    std::vector<double> a = numbers(n * n);
    show(closures(n, a.data(), 3)), show(a);
  });
  drive("steppedByReference", [](int n) {
    std::vector<double> a = numbers(n);
    steppedByReference(n, a.data()), show(a);
  });
  drive("overloaded(int, float *)", [](int n) {
    std::vector<float> a = numbers<float>(n);
    overloaded(n, a.data()), show(a);
  });
}
