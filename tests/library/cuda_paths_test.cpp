// The general kernels of the CUDA back end, on sizes that would take a special one.
#include <cstdlib>

#include "host/check/reference_matrices.hpp"
#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

class CudaPaths : public OnBackEnd {};
INSTANTIATE_TEST_SUITE_P(, CudaPaths, testing::Values("emulated", "gpu"),
                         [](const auto& back_end) { return back_end.param; });

TEST_P(CudaPaths, EachMatchesTheReferenceAndAnyChunking) {
  for (const char* path : {"tiles", "tiles-fma", "cublas"}) {
    setenv("MVNSIM_CUDA_PATH", path, 1);
    for (const Index p : {1, 2, 7, 8, 9, 16, 31, 33, 64, 100, 128}) {
      SCOPED_TRACE(std::string(path) + ", p = " + std::to_string(p));
      const reference::Example parameters(p);
      const reference::Distribution expected(parameters.mean, parameters.covariance);
      for_both_types([&]<class Real>(Real) {
        const Normal<Real> normal = example<Real>(p);
        const Matrix<Real> draws = normal.sample(600, {3, 4000});
        const Vector<Real> densities = normal.logpdf(draws);

        EXPECT_LE(expected.draw_error<Real>(to_host(draws), {3, 4000}), 1);
        EXPECT_LE(expected.logpdf_error<Real>(to_host(draws), to_host(densities)), 1);
        EXPECT_TRUE(same_bits(normal.sample(333, {3, 4201}), draws.rows(201, 534)));
        EXPECT_TRUE(same_bits(normal.logpdf(draws.rows(201, 534)), densities.view().slice(201, 534)));
      });
    }
  }
}

TEST_P(CudaPaths, TheLibrariesAndTheShufflesAlsoServeSmallMatrices) {
  for (const char* path : {"tiles-fma", "cublas"}) {
    setenv("MVNSIM_CUDA_PATH", path, 1);
    for (const Index p : {1, 3, 8, 35}) {
      SCOPED_TRACE(std::string(path) + ", p = " + std::to_string(p));
      const reference::Example parameters(p);
      const reference::Distribution moments(parameters.mean, parameters.covariance);
      const reference::WishartCase matrices{moments, 80, true};
      const reference::SampleCase samples{moments, "exponential", 70};
      const InverseWishart<float> wishart(matrices.df, parameters.covariance, device());
      const Matrix<float> draws = wishart.sample(11, {3});

      const CltStudy study = clt_study(Parent<double>(example<double>(p), samples.law), {{samples.n}, 11, 3});

      EXPECT_LE(matrices.draw_error<float>(to_host(draws), {3}), 1);
      EXPECT_LE(matrices.logpdf_error<float>(to_host(draws), to_host(wishart.logpdf(draws))), 1);
      EXPECT_LE(samples.clt_error<double>(study.sizes[0], 11, 3), 1);
    }
  }
}

TEST_P(CudaPaths, MoreMatricesThanATileHoldsComeOutTheSameInAnyPlace) {
  const Index count = GetParam() == "gpu" ? 40000 : 500;
  const InverseWishart<double> wishart(50, example<double>(24));
  const Matrix<double> draws = wishart.sample(count, {4});

  EXPECT_TRUE(same_bits(wishart.sample(count - 77, {4, 77}), draws.rows(77, count)));
  EXPECT_TRUE(same_bits(wishart.logpdf(draws.rows(77, count)), wishart.logpdf(draws).view().slice(77, count)));
}

TEST_P(CudaPaths, TheBatchedCholeskyCopesWithALargeIllConditionedMatrix) {
  const Index p = 200;
  const Matrix<double> matrix =
      matrix_of(1, p * p, [&](Index, Index e) { return std::pow(1 - 1e-7, std::abs(e / p - e % p)); });
  const Wishart<double> wishart(300, identity(p), device());
  const double expected = wishart.on(Device::cpu()).logpdf(matrix)[0];

  EXPECT_NEAR(to_host(wishart.logpdf(to_device(matrix, device())))[0], expected, 1e-8 * std::abs(expected));
}

TEST_P(CudaPaths, TheTensorCoresPassedTheirCheck) {
  EXPECT_THAT(device().info().details, testing::Not(testing::HasSubstr("tensor cores off")));
}

TEST_P(CudaPaths, AnUnknownPathIsRefused) {
  setenv("MVNSIM_CUDA_PATH", "fastest", 1);

  EXPECT_THAT([&] { return example<double>(2); }, fails_with<InvalidArgument>("rows, tiles, tiles-fma or cublas"));
}

}  // namespace
}  // namespace mvnsim::test
