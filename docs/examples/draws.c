/* Draws and log-densities from C, on the best device. */
#include <mvnsim/mvnsim.h>
#include <stdio.h>

int main(void) {
  const double mean[2] = {0, 5};
  const double covariance[2][2] = {{2, 1}, {1, 2}};
  double draws[3][2];
  double densities[3];
  mvnsim_normal* normal = NULL;

  mvnsim_status status = mvnsim_normal_create(2, mean, covariance[0], MVNSIM_FLOAT64, "auto", &normal);
  if (status == MVNSIM_OK) status = mvnsim_normal_sample(normal, 3, 7, 0, draws[0], NULL);
  if (status == MVNSIM_OK) status = mvnsim_normal_logpdf(normal, 3, draws[0], densities, NULL);
  mvnsim_normal_destroy(normal);
  if (status != MVNSIM_OK) {
    fprintf(stderr, "%s\n", mvnsim_last_error());
    return 1;
  }
  for (int i = 0; i < 3; ++i) printf("%9.4f%9.4f%9.4f\n", draws[i][0], draws[i][1], densities[i]);
  return 0;
}
