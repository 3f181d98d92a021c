// kernels/product.c as a template over vectors of rows.

#include <vector>

template <typename T>
using Matrix = std::vector<std::vector<T>>;

// tune: size(m=1200, n=1200, depth=1200)
template <typename T>
void product(int m, int n, int depth, Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

template void product(int, int, int, Matrix<float>&, const Matrix<float>&, const Matrix<float>&);
