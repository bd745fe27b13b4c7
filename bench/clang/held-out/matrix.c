#include <math.h>
#include <stddef.h>
void multiply(size_t n, const float *restrict a, const float *restrict b, float *restrict c) {
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < n; k++)
      for (size_t j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
double norm(size_t n, const double v[n]) {
  double sum = 0;
  for (size_t i = 0; i < n; i++)
    sum += v[i] * v[i];
  return sum > 1e-12 ? sqrt(sum) : 0.0;
}
