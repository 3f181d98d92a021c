// Holds the tuned product against cuBLAS, and the tuned stencil against a copy on the device. Each
// time is what further repeats add, which leaves the transfers out. Exits with 1 below a target.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void product(int repeats, int n, float c[n][n], const float a[n][n], const float b[n][n]);
void stencil(int steps, int n, double a[n][n], double b[n][n]);

enum { kProductSide = 2048, kStencilSide = 4096, kRepeats = 200, kRounds = 5 };
static const size_t kBytes = sizeof(double) * kStencilSide * kStencilSide;

static void *host[3], *device[3];
static cublasHandle_t blas;

static void require(int status, const char* what) {
  if (status == 0) return;
  fprintf(stderr, "%s failed, with status %d\n", what, status);
  exit(2);
}

static void tunedProduct(int repeats) { product(repeats, kProductSide, host[0], host[1], host[2]); }

static void tunedStencil(int steps) { stencil(steps, kStencilSide, host[0], host[1]); }

static void libraryProduct(int repeats) {
  const int n = kProductSide;
  const float one = 1;
  while (repeats-- > 0) {
    require(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device[2], n, device[1], n,
                        &one, device[0], n),
            "cublasSgemm");
  }
  require(cudaDeviceSynchronize(), "cuBLAS");
}

static void copies(int steps) {
  for (int k = 0; k < 2 * steps; k++)
    require(cudaMemcpy(device[k % 2], device[1 - k % 2], kBytes, cudaMemcpyDeviceToDevice),
            "a copy");
  require(cudaDeviceSynchronize(), "a copy");
}

static double leastSeconds(void (*work)(int), int repeats) {
  double least = INFINITY;
  for (int round = 0; round < kRounds; round++) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    work(repeats);
    clock_gettime(CLOCK_MONOTONIC, &end);
    least = fmin(least, (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec));
  }
  return least;
}

static double secondsEach(void (*work)(int)) {
  return (leastSeconds(work, 4 + kRepeats) - leastSeconds(work, 4)) / kRepeats;
}

static int reaches(const char* what, void (*tuned)(int), void (*peer)(int), double target) {
  const double own = secondsEach(tuned), other = secondsEach(peer);
  printf("| %s | %.3f | %.3f | %.0f%% | %.0f%% |\n", what, 1e3 * own, 1e3 * other,
         100 * other / own, 100 * target);
  return other / own >= target;
}

int main(void) {
  for (int k = 0; k < 3; k++) {
    // A GPU draws less power on zeros, and so can run faster. These are tame as doubles too.
    float* values = host[k] = malloc(kBytes);
    require(values == NULL, "malloc");
    for (size_t i = 0; i < kBytes / sizeof *values; i++) values[i] = 0.5 + drand48();
    require(cudaMalloc(&device[k], kBytes), "cudaMalloc");
    require(cudaMemcpy(device[k], values, kBytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  }
  require(cublasCreate(&blas), "cublasCreate");
  require(cublasSetMathMode(blas, CUBLAS_PEDANTIC_MATH), "turning tensor cores off");
  puts("| Kernel and peer | Tuned, ms | Peer, ms | Share | Target |\n|---|--:|--:|--:|--:|");
  const int met = reaches("Product, cuBLAS", tunedProduct, libraryProduct, 0.7) +
                  reaches("Stencil, a copy", tunedStencil, copies, 0.8);
  return met == 2 ? 0 : 1;
}
