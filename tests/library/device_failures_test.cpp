// Failures planted in the emulated device.
#include <dlfcn.h>

#include "tests/support/back_ends.hpp"

namespace mvnsim::test {
namespace {

class DeviceFailures : public OnBackEnd {
 protected:
  void TearDown() override {
    if (!emulated_module().empty()) plant("");
  }

  template <class Function>
  static Function* hook(const char* name) {
    return reinterpret_cast<Function*>(dlsym(dlopen(emulated_module().c_str(), RTLD_NOW), name));
  }
  static void plant(const std::string& fault) { hook<void(const char*)>("mvnsim_emulator_plant")(fault.c_str()); }
  static long live_objects() { return hook<long()>("mvnsim_emulator_live_objects")(); }
  static bool failure_is_pending() { return hook<bool()>("mvnsim_emulator_failure_is_pending")(); }

  /// Reaches every kind of call, and returns a number that depends on all of them.
  [[nodiscard]] double whole_job(const Matrix<double>& covariance) const {
    const Normal<double> normal(zeros(covariance.rows()), covariance, device());
    const Matrix<double> draws = normal.sample(20, {.seed = 1});
    double result = to_host(normal.logpdf(draws))[19] + moments(draws).cov(1, 0);
    result += to_host(draws.view().cols(0, 1))(3, 0) + to_host(draws.view().transposed())(1, 2);
    sample_chunks(normal, 9, {}, [&](MatrixView<const double> chunk, Position) { result += chunk(0, 0); }, {.rows = 3});
    return result;
  }

  static void fail_each_call(const std::function<double()>& job) {
    const double expected = job();
    const long before = live_objects();
    int call = 1;
    for (;; ++call) {
      plant("fail any " + std::to_string(call));
      try {
        // Only a wait during clean-up, or an allocation that is tried again, may fail unreported.
        EXPECT_EQ(job(), expected) << "call " << call;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(),
                    testing::ContainsRegex("^(CUDA|cuBLAS|cuSOLVER) (failed|ran out of memory) while .+"));
      }
      ASSERT_EQ(live_objects(), before) << "call " << call;
      if (failure_is_pending()) break;
    }
    plant("");
    EXPECT_GT(call, 40);
  }
};
INSTANTIATE_TEST_SUITE_P(, DeviceFailures, testing::Values("emulated"),
                         [](const auto& back_end) { return back_end.param; });

TEST_P(DeviceFailures, AFailureOfAnyOneCallIsReportedAndLeaksNothing) {
  for (const Matrix<double>& covariance :
       {identity(2), identity(64), identity(129), matrix_of(3, 3, [](Index, Index) { return 1; })}) {
    fail_each_call([&] { return whole_job(covariance); });
  }
}

TEST_P(DeviceFailures, TheSameHoldsInWishartMatricesAndStudies) {
  for (const Index p : {2, 22}) {
    fail_each_call([&] {
      const InverseWishart<double> wishart(30, identity(p), device());
      return to_host(wishart.logpdf(wishart.sample(2, {})))[1];
    });
  }
  fail_each_call([&] {
    const auto parent = Parent<double>::resampling(Matrix<double>{{1, 2}, {3, 1}, {0, 5}}, device());
    return clt_study(parent, {{1100}, 1}).sizes[0].cov_error->value;
  });
}

TEST_P(DeviceFailures, TheSameHoldsInTheStatisticalMethods) {
  const Matrix<double> rows{{1, 2}, {3, 1}, {4, 5}, {2, 2.5}, {7, 3}, {1.5, 9}};
  Data data(rows);
  data.device = device();

  fail_each_call([&] {
    Matrix<double> scores(6, 2);
    pca(data).scores<double>(rows, scores, device());
    return scores(5, 1) + normality(data, {.replicates = 1}).henze_zirkler.point_95;
  });
}

TEST_P(DeviceFailures, WrongEigenvectorsAreCaught) {
  const Normal<double> normal = example<double>(5);
  plant("wrong 200");

  EXPECT_THAT([&] { return pca(normal); }, fails_with<CheckFailed>("a test of eigenvector"));
}

TEST_P(DeviceFailures, AFullCardSaysHowMuchWasAskedForAndStaysUsable) {
  const Normal<double> normal = example<double>(4);
  plant("memory 1000000");

  EXPECT_THAT([&] { return normal.sample(100000, {}); },
              fails_with<OutOfMemory>("allocating 3200000 bytes on the card"));
  EXPECT_TRUE(same_bits(normal.sample(10, {}), normal.on(Device::cpu()).sample(10, {})));
}

TEST_P(DeviceFailures, ACusolverErrorIsNotMistakenForABadMatrix) {
  plant("fail cusolverDnXpotrf 1");

  EXPECT_THAT([&] { return example<double>(4); },
              fails_with<DeviceError>("cuSOLVER failed while computing the Cholesky factor"));
}

TEST_P(DeviceFailures, AJobLargerThanTheCardRunsInChunks) {
  const Normal<double> normal = example<double>(16);
  const Matrix<double> expected = normal.on(Device::cpu()).sample(100000, {.seed = 1});
  plant("memory 5000000");
  Index rows = 0;

  sample_chunks(normal, 100000, {.seed = 1}, [&](MatrixView<const double> chunk, Position) {
    EXPECT_TRUE(same_bits(chunk, expected.rows(rows, rows + chunk.rows())));
    rows += chunk.rows();
  });

  EXPECT_EQ(rows, 100000);
  EXPECT_EQ(sample_moments(normal, 100000, {.seed = 1}).n, 100000);
}

}  // namespace
}  // namespace mvnsim::test
