/* The C interface, for C99 and later and for any language that can call C.
 *
 * Every function that can fail returns a status, and no exception leaves it. Arrays are contiguous and row-major, with
 * one observation a row; to Fortran that is one observation a column. A handle may be used from many threads at once.
 *
 * Where a function takes `on_card`, pass NULL for arrays in host memory: the call then returns when they are filled, on
 * any device. Otherwise the arrays are in the memory of the handle's card, and the work is queued on that stream. */
#ifndef MVNSIM_MVNSIM_H
#define MVNSIM_MVNSIM_H

#include <stdint.h>

#define MVNSIM_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C */

typedef enum mvnsim_status {
  MVNSIM_OK = 0,
  MVNSIM_INVALID_ARGUMENT = 1,
  MVNSIM_OUT_OF_MEMORY = 2,
  MVNSIM_DEVICE_UNAVAILABLE = 3,
  MVNSIM_DEVICE_ERROR = 4,
  MVNSIM_CHECK_FAILED = 5,
  MVNSIM_OTHER_ERROR = 6
} mvnsim_status;

/* The type of a handle's arrays. Functions on floats end in _f32, and each refuses a handle of the other type. */
typedef enum mvnsim_dtype { MVNSIM_FLOAT64 = 0, MVNSIM_FLOAT32 = 1 } mvnsim_dtype;

typedef struct mvnsim_stream {
  void* cuda_stream; /* A cudaStream_t; NULL is the default stream. */
} mvnsim_stream;

typedef struct mvnsim_normal mvnsim_normal;
typedef struct mvnsim_wishart mvnsim_wishart;

/* Why the calling thread's latest failed call failed; valid until its next failure. */
MVNSIM_C_API const char* mvnsim_last_error(void);
MVNSIM_C_API const char* mvnsim_version(void);
/* Zero restores the default. Results do not depend on it. */
MVNSIM_C_API mvnsim_status mvnsim_set_num_threads(int count);

/* `mean` may be NULL for zero. `device` is "cpu", "cuda", "cuda:N" or "auto"; NULL is the CPU. Both arrays are in host
 * memory, and are copied. On failure *normal becomes NULL. */
MVNSIM_C_API mvnsim_status mvnsim_normal_create(int64_t dim, const double* mean, const double* covariance,
                                                mvnsim_dtype dtype, const char* device, mvnsim_normal** normal);
/* NULL is allowed. */
MVNSIM_C_API void mvnsim_normal_destroy(mvnsim_normal* normal);

typedef struct mvnsim_normal_info {
  int64_t dim;
  int64_t rank;
  double log_det;
  const char* device; /* "cpu" or "cuda:N"; valid until the program ends. */
} mvnsim_normal_info;
MVNSIM_C_API mvnsim_status mvnsim_normal_describe(const mvnsim_normal* normal, mvnsim_normal_info* info);
/* Writes the dim by dim L with L·Lᵀ = covariance, to host memory. */
MVNSIM_C_API mvnsim_status mvnsim_normal_factor(const mvnsim_normal* normal, double* factor);
/* Does now what the first density would do, so that later calls on a card never wait, and can be captured in a graph.
 */
MVNSIM_C_API mvnsim_status mvnsim_normal_prepare(const mvnsim_normal* normal);

/* Writes rows [first, first + n) of the sequence for `seed`. */
MVNSIM_C_API mvnsim_status mvnsim_normal_sample(const mvnsim_normal* normal, int64_t n, uint64_t seed, uint64_t first,
                                                double* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_normal_sample_f32(const mvnsim_normal* normal, int64_t n, uint64_t seed,
                                                    uint64_t first, float* out, const mvnsim_stream* on_card);

/* Each writes one value for each of n points. */
MVNSIM_C_API mvnsim_status mvnsim_normal_logpdf(const mvnsim_normal* normal, int64_t n, const double* points,
                                                double* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_normal_logpdf_f32(const mvnsim_normal* normal, int64_t n, const float* points,
                                                    float* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_normal_mahalanobis2(const mvnsim_normal* normal, int64_t n, const double* points,
                                                      double* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_normal_mahalanobis2_f32(const mvnsim_normal* normal, int64_t n, const float* points,
                                                          float* out, const mvnsim_stream* on_card);

/* The mean, and the covariance with divisor n - 1, of n rows. All three are in host memory. */
MVNSIM_C_API mvnsim_status mvnsim_moments(int64_t n, int64_t dim, const double* rows, double* mean, double* covariance);
MVNSIM_C_API mvnsim_status mvnsim_moments_f32(int64_t n, int64_t dim, const float* rows, double* mean,
                                              double* covariance);

/* The Wishart distribution, or if `inverse` is not zero its inverse. It takes its scale matrix, type and device from
 * the covariance of `scale`, which may be destroyed afterwards. */
MVNSIM_C_API mvnsim_status mvnsim_wishart_create(double df, const mvnsim_normal* scale, int inverse,
                                                 mvnsim_wishart** wishart);
MVNSIM_C_API void mvnsim_wishart_destroy(mvnsim_wishart* wishart);
MVNSIM_C_API mvnsim_status mvnsim_wishart_prepare(const mvnsim_wishart* wishart);

/* An array of matrices has dim·dim values for each. */
MVNSIM_C_API mvnsim_status mvnsim_wishart_sample(const mvnsim_wishart* wishart, int64_t n, uint64_t seed,
                                                 uint64_t first, double* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_wishart_sample_f32(const mvnsim_wishart* wishart, int64_t n, uint64_t seed,
                                                     uint64_t first, float* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_wishart_logpdf(const mvnsim_wishart* wishart, int64_t n, const double* matrices,
                                                 double* out, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_wishart_logpdf_f32(const mvnsim_wishart* wishart, int64_t n, const float* matrices,
                                                     float* out, const mvnsim_stream* on_card);

/* The means and covariances of replicates [first, first + replicates), each a sample of n. The parent has the mean and
 * covariance of `normal`, and a law such as "normal", "exponential" or "t:5". It returns when they are written. */
MVNSIM_C_API mvnsim_status mvnsim_sample_statistics(const mvnsim_normal* normal, const char* parent, int64_t n,
                                                    int64_t replicates, uint64_t seed, uint64_t first, double* means,
                                                    double* covariances, const mvnsim_stream* on_card);
MVNSIM_C_API mvnsim_status mvnsim_sample_statistics_f32(const mvnsim_normal* normal, const char* parent, int64_t n,
                                                        int64_t replicates, uint64_t seed, uint64_t first, float* means,
                                                        float* covariances, const mvnsim_stream* on_card);

/* What does not exist is NaN. */
typedef struct mvnsim_estimate {
  double value;
  double se;
} mvnsim_estimate;

typedef struct mvnsim_clt_result {
  int64_t failed;
  mvnsim_estimate mean_error;
  mvnsim_estimate cov_error;
  mvnsim_estimate coverage;
  mvnsim_estimate hotelling_size;
  double ks_chi2;
  double ks_marginal;
  double ks_noise_floor;
} mvnsim_clt_result;

/* A CLT study of one sample size, at the level `alpha`. */
MVNSIM_C_API mvnsim_status mvnsim_clt(const mvnsim_normal* normal, const char* parent, int64_t n, int64_t replicates,
                                      uint64_t seed, double alpha, mvnsim_clt_result* result);

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
