// The library's containers and algorithms.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <valarray>

#include "driver.h"

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

// tuned: bySizes
void bySizes(const Matrix& a, const Vector& x, Vector& y) {
  for (size_t i = 0; i < a.size(); ++i)
    for (size_t j = 0; j < a[i].size(); ++j) y[i] += a[i][j] * x[j];
}

// tuned: byRanges
double byRanges(Matrix& a, double factor) {
  double sum = 0;
  for (auto& row : a)
    for (double& value : row) sum += value *= factor;
  return sum;
}

// tuned: byIterators
void byIterators(const Vector& a, Vector& b) {
  auto out = b.begin();
  for (auto in = a.cbegin(); in != a.cend(); ++in) *out++ = *in * 2 + a.back();
}

// tuned: backwards
void backwards(Vector& a) {
  double carry = 1;
  for (auto it = a.rbegin(); it != a.rend(); it++) carry = *it += carry / 4;
}

// tuned: checked
void checked(int n, Matrix& a, const Vector& x) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a.at(i).at(j) += x.at(i);
}

// tuned: algorithms
double algorithms(int steps, Vector& a, Vector& b) {
  double total = 0;
  for (int t = 0; t < steps; t++) {
    std::fill(b.begin(), b.end(), t);
    std::transform(a.begin(), a.end(), b.begin(), b.begin(),
                   [](double x, double y) { return x - y; });
    std::copy(b.begin(), b.end(), a.begin());
    total += std::accumulate(a.begin(), a.end(), 0.0) +
             std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  return total;
}

// tuned: extremes
void extremes(int n, const Vector& a, Vector& b, const double& limit) {
  for (int i = 0; i < n; i++) {
    const double near = a[std::max(i - 1, 0)] + a[std::min(i + 1, n - 1)];
    b[i] = std::clamp(std::max(near, std::min(a[i], 0.5)), -limit, limit) +
           std::min({a[i], near, 1.0}) + std::sqrt(std::abs(a[i]));
  }
}

// tuned: otherHolders
void otherHolders(std::span<const float> a, std::valarray<float>& b,
                  const std::unique_ptr<float[]>& c,
                  const std::array<std::array<float, 3>, 3>& weights) {
  for (size_t i = 0; i + 2 < a.size(); i++)
    for (size_t k = 0; k < weights.size(); k++)
      c[i] += weights[k][1] * a[i + k] * b[b.size() - 1 - i];
}

// tuned: waves
void waves(std::vector<std::complex<double>>& z, const std::complex<double>& turn) {
  for (auto& one : z) one = std::conj(one) * 0.5 + turn + std::complex<double>(one.imag(), 1);
}

// tuned: swapped
void swapped(int steps, Vector& now, Vector& next, const Vector& source) {
  const size_t n = now.size();
  for (int t = 0; t < steps; t++) {
    for (size_t i = 1; i + 1 < n; i++) next[i] = (now[i - 1] + now[i + 1]) / 2 + source[i];
    now.swap(next);
  }
}

// tuned: assigned
void assigned(int steps, int n, Matrix& now, Matrix& next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++)
      for (int j = 1; j < n; j++) next[i][j] = now[i - 1][j] - now[i][j - 1];
    now = next;
  }
}

constexpr std::array<int, 3> kShifts = {0, 2, 1};

// tuned: tables
void tables(int n, const Vector& a, Vector& b) {
  for (int i = 0; i < n - 2; i++) {
    std::array<double, 3> parts{};
    for (int k = 0; k < 3; k++) parts[k] = a[i + kShifts[k]];
    const auto [low, high] = std::pair(parts[0], parts[1]);
    b[i] = low - high * parts.back();
    for (const int shift : {1, 2}) b[i] += a[i + shift];
  }
}

// left: grows: the library's 'vector::push_back'
void grows(int n, Vector& a) {
  for (int i = 0; i < n; i++) a.push_back(i);
}

// left: allocates: the destructor of 'std::vector<double>' has effects
void allocates(int n, Vector& a) {
  for (int i = 0; i < n; i++) a[i] = Vector(3, 1.0)[1];
}

int main() {
  drive("bySizes", [](int n) {
    Matrix a = matrix(n, n + 1);
    Vector y = numbers(n, 1);
    bySizes(a, numbers(n + 1), y);
    if (n > 1) a[1].pop_back();
    bySizes(a, numbers(n + 1), y);
    show(y);
  });
  drive("byRanges", [](int n) {
    Matrix a = matrix(n, 2 * n);
    show(byRanges(a, 1.5));
    show(a);
  });
  drive("byIterators", [](int n) {
    Vector a = numbers(n), b(n);
    byIterators(a, b);
    byIterators(a, a);
    show(a), show(b);
  });
  drive("backwards", [](int n) {
    Vector a = numbers(n);
    backwards(a);
    show(a);
  });
  drive("checked", [](int n) {
    Matrix a = matrix(n, n);
    checked(n, a, numbers(n));
    try {
      checked(n, a, numbers(n / 2));
    } catch (const std::out_of_range&) {
      show(a);
    }
  });
  drive("algorithms", [](int n) {
    Vector a = numbers(n), b(n);
    show(algorithms(3, a, b));
    show(algorithms(2, a, a));
    show(a), show(b);
  });
  drive("extremes", [](int n) {
    Vector b = numbers(n + 1);
    extremes(n, numbers(n, 2), b, 2.5);
    b[0] = 9;
    extremes(n, Vector(n, 1), b, b[0]);
    show(b);
  });
  drive("otherHolders", [](int n) {
    const std::vector<float> a = numbers<float>(n);
    std::valarray<float> b(0.25f, n + 3);
    const auto c = std::make_unique<float[]>(n + 1);
    otherHolders(a, b, c, {{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}});
    showBytes(c.get(), n * sizeof(float));
  });
  drive("waves", [](int n) {
    std::vector<std::complex<double>> z;
    for (const double x : numbers(n + 1)) z.emplace_back(x, 1 - x);
    waves(z, {0.5, 2});
    waves(z, z[0]);
    show(z);
  });
  drive("swapped", [](int n) {
    Vector a = numbers(n), b = numbers(n, 1);
    const double* first = a.data();
    swapped(n % 4 + 1, a, b, numbers(n, 2));
    swapped(3, a, b, a);
    swapped(3, a, a, b);
    show(a), show(b), show(a.data() == first);
  });
  drive("assigned", [](int n) {
    Matrix a = matrix(n, n), b = matrix(n, n, 1), longer = matrix(n + 1, n, 2);
    assigned(3, n, a, b);
    assigned(2, n, b, longer);
    show(a), show(b);
  });
  drive("tables", [](int n) {
    Vector b(n);
    tables(n, numbers(n), b);
    show(b);
  });
}
