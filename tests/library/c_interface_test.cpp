#include <cmath>
#include <cstdlib>
#include <memory>
#include <thread>

#include "mvnsim/mvnsim.h"
#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

using NormalHandle = std::unique_ptr<mvnsim_normal, decltype(&mvnsim_normal_destroy)>;

class CInterface : public OnBackEnd {
 protected:
  void SetUp() override {
    OnBackEnd::SetUp();
    if (GetParam() == "emulated") setenv("MVNSIM_CUDA_MODULE", emulated_module().c_str(), 1);
  }
  void TearDown() override { unsetenv("MVNSIM_CUDA_MODULE"); }

  [[nodiscard]] NormalHandle open(mvnsim_dtype dtype) const {
    const reference::Example parameters(3);
    mvnsim_normal* normal = nullptr;
    EXPECT_EQ(mvnsim_normal_create(3, parameters.mean.data(), parameters.covariance.data(), dtype,
                                   device().is_cpu() ? nullptr : "cuda", &normal),
              MVNSIM_OK);
    return {normal, mvnsim_normal_destroy};
  }
};
INSTANTIATE_TEST_SUITE_P(, CInterface, testing::Values("scalar", "emulated", "gpu"),
                         [](const auto& back_end) { return back_end.param; });

testing::AssertionResult refuses(mvnsim_status status, const std::string& text,
                                 mvnsim_status expected = MVNSIM_INVALID_ARGUMENT) {
  if (status == expected && std::string(mvnsim_last_error()).contains(text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << mvnsim_last_error();
}

TEST_P(CInterface, GivesTheLibrarysOwnBitsInHostMemory) {
  // On the emulated device this is several chunks.
  constexpr Index n = 150000;
  const NormalHandle wide = open(MVNSIM_FLOAT64);
  const NormalHandle narrow = open(MVNSIM_FLOAT32);
  Matrix<double> draws(n, 3);
  Matrix<float> floats(9, 3);
  Vector<double> values(n);
  Vector<float> distances(9);
  Matrix<double> factor(3, 3);
  Moments found{n, Vector<double>(3), Matrix<double>(3, 3)};
  mvnsim_normal_info info{};

  ASSERT_EQ(mvnsim_normal_sample(wide.get(), n, 7, 5, draws.data(), nullptr), MVNSIM_OK);
  ASSERT_EQ(mvnsim_normal_logpdf(wide.get(), n, draws.data(), values.data(), nullptr), MVNSIM_OK);
  ASSERT_EQ(mvnsim_normal_sample_f32(narrow.get(), 9, 7, 0, floats.data(), nullptr), MVNSIM_OK);
  ASSERT_EQ(mvnsim_normal_mahalanobis2_f32(narrow.get(), 9, floats.data(), distances.data(), nullptr), MVNSIM_OK);
  ASSERT_EQ(mvnsim_moments(n, 3, draws.data(), found.mean.data(), found.cov.data()), MVNSIM_OK);
  ASSERT_EQ(mvnsim_normal_factor(wide.get(), factor.data()), MVNSIM_OK);
  ASSERT_EQ(mvnsim_normal_describe(wide.get(), &info), MVNSIM_OK);

  const Normal<double> normal = example<double>(3);
  EXPECT_TRUE(same_bits(draws, normal.sample(n, {7, 5})));
  EXPECT_TRUE(same_bits(values, normal.logpdf(to_device(draws, device()))));
  EXPECT_TRUE(same_bits(distances, example<float>(3).mahalanobis2(example<float>(3).sample(9, {7}))));
  EXPECT_TRUE(same_bits(found.cov, moments(draws).cov));
  EXPECT_TRUE(same_bits(factor, normal.factor()));
  EXPECT_EQ(std::tuple(info.dim, info.rank, info.log_det, std::string(info.device)),
            std::tuple(3, 3, normal.log_det(), device().info().id));
}

TEST_P(CInterface, WritesACardsMemoryInPlace) {
  const NormalHandle handle = open(MVNSIM_FLOAT64);
  Matrix<double> draws(10, 3, device());
  const mvnsim_stream stream{nullptr};

  const mvnsim_status status = mvnsim_normal_sample(handle.get(), 10, 7, 0, draws.data(), &stream);

  EXPECT_TRUE(device().is_cpu() ? refuses(status, "the handle is on the CPU")
                                : same_bits(draws, example<double>(3).sample(10, {7})));
}

TEST_P(CInterface, HasWishartMatricesAndStudies) {
  NormalHandle scale = open(MVNSIM_FLOAT64);
  mvnsim_wishart* wishart = nullptr;
  Matrix<double> matrices(4, 9);
  Vector<double> values(4);
  SampleStatistics<double> statistics{{4, 3}, {4, 9}};
  mvnsim_clt_result result{};

  ASSERT_EQ(mvnsim_sample_statistics(scale.get(), "t:5", 20, 4, 7, 1, statistics.means.data(),
                                     statistics.covariances.data(), nullptr),
            MVNSIM_OK);
  ASSERT_EQ(mvnsim_clt(scale.get(), "uniform", 3, 100, 7, 0.1, &result), MVNSIM_OK);
  ASSERT_EQ(mvnsim_wishart_create(5.5, scale.get(), 1, &wishart), MVNSIM_OK);
  scale.reset();
  EXPECT_EQ(mvnsim_wishart_prepare(wishart), MVNSIM_OK);
  EXPECT_EQ(mvnsim_wishart_sample(wishart, 4, 7, 2, matrices.data(), nullptr), MVNSIM_OK);
  EXPECT_EQ(mvnsim_wishart_logpdf(wishart, 4, matrices.data(), values.data(), nullptr), MVNSIM_OK);
  mvnsim_wishart_destroy(wishart);

  const InverseWishart<double> expected(5.5, example<double>(3));
  EXPECT_TRUE(same_bits(values, expected.logpdf(expected.sample(4, {7, 2}))));
  EXPECT_TRUE(same_bits(statistics.covariances,
                        sample_statistics(Parent<double>(example<double>(3), "t:5"), 20, 4, {7, 1}).covariances));
  EXPECT_EQ(result.coverage.value,
            clt_study(Parent<double>(example<double>(3), "uniform"), {{3}, 100, 7, 0.1}).sizes[0].coverage.value);
  EXPECT_TRUE(std::isnan(result.hotelling_size.value));
}

TEST_P(CInterface, ReportsEachMistakeOnItsOwnThread) {
  const NormalHandle handle = open(MVNSIM_FLOAT64);
  const double indefinite[] = {1, 2, 2, 1};
  mvnsim_normal* made = handle.get();
  double out[3];
  float floats[3];

  EXPECT_TRUE(refuses(mvnsim_normal_create(2, nullptr, indefinite, MVNSIM_FLOAT64, "cpu", &made), "the eigenvalue -1"));
  EXPECT_EQ(made, nullptr);
  EXPECT_TRUE(refuses(mvnsim_normal_create(2, nullptr, nullptr, MVNSIM_FLOAT64, "cpu", &made), "null pointer"));
  EXPECT_TRUE(refuses(mvnsim_normal_create(Index{1} << 60, nullptr, indefinite, MVNSIM_FLOAT64, "cpu", &made),
                      "above the limit"));
  EXPECT_TRUE(refuses(mvnsim_normal_create(1, nullptr, indefinite, MVNSIM_FLOAT64, "cuda:99", &made), "",
                      MVNSIM_DEVICE_UNAVAILABLE));
  EXPECT_TRUE(refuses(mvnsim_normal_sample(nullptr, 1, 0, 0, out, nullptr), "the handle is a null pointer"));
  EXPECT_TRUE(refuses(mvnsim_normal_sample(handle.get(), 1, 0, 0, nullptr, nullptr), "the output is a null pointer"));
  EXPECT_TRUE(refuses(mvnsim_normal_sample(handle.get(), -1, 0, 0, out, nullptr), "negative"));
  EXPECT_EQ(mvnsim_normal_sample(handle.get(), 0, 0, 0, nullptr, nullptr), MVNSIM_OK);
  EXPECT_TRUE(refuses(mvnsim_normal_sample_f32(handle.get(), 1, 0, 0, floats, nullptr), "without _f32"));
  std::jthread([] { EXPECT_TRUE(refuses(mvnsim_set_num_threads(-1), "threads")); }).join();
  EXPECT_THAT(mvnsim_last_error(), testing::HasSubstr("without _f32"));
}

}  // namespace
}  // namespace mvnsim::test
