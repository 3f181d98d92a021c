// The flux into each cell of an unstructured mesh, from its four neighbours.

#include <math.h>

// tune: size(cells=300000)
void mesh_flux(int cells, const int* neighbours, const float* normals, const float* depth,
               const float* momentum, float* flux) {
  for (int i = 0; i < cells; i++) {
    float speed = fabsf(momentum[i] / depth[i]) + sqrtf(9.81f * depth[i]);
    float sum = 0;
    for (int face = 0; face < 4; face++) {
      int other = neighbours[4 * i + face];
      float theirs = fabsf(momentum[other] / depth[other]) + sqrtf(9.81f * depth[other]);
      float fastest = speed > theirs ? speed : theirs;
      sum += 0.5f * normals[4 * i + face] * (momentum[i] + momentum[other]) -
             0.5f * fastest * (depth[other] - depth[i]);
    }
    flux[i] = sum;
  }
}
