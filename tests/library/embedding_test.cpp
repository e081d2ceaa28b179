// The library inside another program: its threads, its forks, its kernels and its CUDA graphs.
#include <dlfcn.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "tests/support/back_ends.hpp"
#include "tests/support/user_flags.hpp"

namespace mvnsim::test {
namespace {

ON_EVERY_BACK_END(Embedding);

template <class Real, int P>
void expect_view_matches(const Normal<Real>& normal) {
  SCOPED_TRACE(P);
  const Position where{61, (std::uint64_t{1} << 32) - 20};
  const NormalView<Real, P> view(normal);
  Matrix<Real> points(40, P);
  for (Index i = 0; i < 40; ++i) std::copy_n(view.draw(where.seed, where.first + i).values, P, &points(i, 0));
  EXPECT_TRUE(same_bits(points, normal.sample(40, where)));

  points(1, 0) = INFINITY;
  points(2, P - 1) = -INFINITY;
  Vector<Real> densities(40);
  Vector<Real> distances(40);
  for (Index i = 0; i < 40; ++i) {
    densities[i] = view.logpdf(&points(i, 0));
    distances[i] = view.mahalanobis2(&points(i, 0));
  }
  EXPECT_TRUE(same_bits(densities, normal.logpdf(to_device(points, normal.device()))));
  EXPECT_TRUE(same_bits(distances, normal.mahalanobis2(to_device(points, normal.device()))));
  points(3, P - 1) = NAN;
  EXPECT_TRUE(std::isnan(view.logpdf(&points(3, 0))));
}

TEST_P(Embedding, AViewHasTheBitsOfItsDistribution) {
  for_both_types([&]<class Real>(Real) {
    expect_view_matches<Real, 1>(example<Real>(1));
    expect_view_matches<Real, 3>(example<Real>(3));
    expect_view_matches<Real, 6>(example<Real>(6));
    expect_view_matches<Real, 16>(example<Real>(16));
  });
}

TEST_P(Embedding, AViewKeepsThemUnderFastMath) {
  for_both_types([&]<class Real>(Real) {
    const Normal<Real> normal = example<Real>(5);
    Matrix<Real> points(300, 5);
    Vector<Real> densities(300);

    view_under_fast_math(normal, 62, points.view(), densities.view());

    const Matrix<Real> expected = normal.sample(300, {62});
    EXPECT_TRUE(same_bits(points.rows(1, 300), expected.rows(1, 300)));
    EXPECT_TRUE(same_bits(densities.view().slice(1, 300), normal.logpdf(expected.rows(1, 300))));
    EXPECT_EQ(densities[0], -INFINITY);
  });
}

TEST_P(Embedding, AViewRefusesAnotherDimensionAndASingularCovariance) {
  const Normal<double> singular(zeros(2), Matrix<double>{{1, 1}, {1, 1}}, device());

  EXPECT_THAT(([&] { return NormalView<double, 3>(example<double>(2)); }), fails_with<InvalidArgument>("dimension 2"));
  EXPECT_THAT(([&] { return NormalView<double, 2>(singular); }), fails_with<InvalidArgument>("singular"));
}

TEST_P(Embedding, ThreadsAndOpenMpRegionsShareDistributionsFromTheirFirstUse) {
  constexpr int threads = 4;
  const auto job = [&](const Normal<double>& normal, const Wishart<double>& wishart, int k) {
    const Position where{63, static_cast<std::uint64_t>(k)};
    const CltStudy study = clt_study(Parent<double>(normal, "uniform"), {{30}, 20, where.first});
    return to_host(normal.logpdf(normal.sample(is_slow() ? 100 : 20000, where)))[99] +
           to_host(wishart.logpdf(wishart.sample(3, where)))[2] + study.sizes[0].mean_error.value;
  };
  std::vector<double> expected(threads);
  for (int k = 0; k < threads; ++k) expected[k] = job(example<double>(9), {12, example<double>(9)}, k);

  for (const bool openmp : {false, true}) {
    const Normal<double> normal = example<double>(9);
    const Wishart<double> wishart(12, normal);
    std::vector<double> found(threads);
    if (openmp) {
#pragma omp parallel for num_threads(threads)
      for (int k = 0; k < threads; ++k) found[k] = job(normal, wishart, k);
    } else {
      std::vector<std::jthread> all(threads);
      for (int k = 0; k < threads; ++k) all[k] = std::jthread([&, k] { found[k] = job(normal, wishart, k); });
    }

    EXPECT_EQ(found, expected);
  }
}

TEST_P(Embedding, AnInterruptEndsAHugeJobAndSpoilsNothing) {
  const Parent<double> parent(example<double>(2), "uniform");
  const Matrix<double> expected = sample_statistics(parent, 5000, 3, {}).means;
  {
    int calls = 0;
    const InterruptCheck check([&] {
      if (++calls == (device().is_cpu() ? 20 : 1)) throw std::range_error("stop");
    });

    EXPECT_THAT([&] { return sample_statistics(parent, max_sample_size, 8, {}); },
                fails_with<std::range_error>("stop"));
  }
  EXPECT_TRUE(same_bits(sample_statistics(parent, 5000, 3, {}).means, expected));
}

TEST(Fork, AChildCanUseThreadsAfterItsParentHas) {
  set_num_threads(2);
  const Normal<double> normal(zeros(4), identity(4));
  const Matrix<double> expected = normal.sample(100000, {});

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(same_bits(normal.sample(100000, {}), expected) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);

  EXPECT_EQ(status, 0);
  EXPECT_TRUE(same_bits(normal.sample(100000, {}), expected));
  set_num_threads(0);
}

class Graphs : public OnBackEnd {
 protected:
  /// Records what `work` queues, under CUDA's rules for a capture, and then launches that twice.
  static void capture_and_replay(const std::function<void(Stream)>& work) {
    using Hook = void(const std::function<void(void*)>*, int);
    auto* const hook =
        reinterpret_cast<Hook*>(dlsym(dlopen(emulated_module().c_str(), RTLD_NOW), "mvnsim_emulator_replay"));
    const std::function<void(void*)> record = [&](void* stream) { work({stream}); };
    hook(&record, 2);
  }
};
INSTANTIATE_TEST_SUITE_P(, Graphs, testing::Values("emulated"), [](const auto& back_end) { return back_end.param; });

TEST_P(Graphs, EveryPathCanBeCapturedOnceItIsPrepared) {
  for (const Index p : {3, 24, 130}) {
    const Matrix<double> ones = matrix_of(p, p, [](Index, Index) { return 1; });
    for (const Normal<double>& normal : {example<double>(p), Normal<double>(zeros(p), ones, device())}) {
      Matrix<double> draws(50, p, device());
      Vector<double> densities(50, device());
      normal.prepare();

      capture_and_replay([&](Stream stream) {
        normal.sample(draws.view(), {64}, stream);
        normal.logpdf(draws, densities.view(), {stream});
      });

      EXPECT_TRUE(same_bits(densities, normal.logpdf(normal.sample(50, {64}))));
    }
    const InverseWishart<double> wishart(200, example<double>(p));
    Matrix<double> matrices(2, p * p, device());
    Vector<double> densities(2, device());
    wishart.prepare();

    capture_and_replay([&](Stream stream) {
      wishart.sample(matrices.view(), {64}, stream);
      wishart.logpdf(matrices, densities.view(), stream);
    });

    EXPECT_TRUE(same_bits(densities, wishart.logpdf(wishart.sample(2, {64}))));
  }
}

TEST_P(Graphs, AFirstDensityThatWasNotPreparedBreaksTheRules) {
  const Normal<double> normal = example<double>(3);
  const Matrix<double> draws = normal.sample(5, {});
  Vector<double> densities(5, device());

  EXPECT_DEATH(capture_and_replay([&](Stream stream) { normal.logpdf(draws, densities.view(), {stream}); }),
               "during a capture");
}

}  // namespace
}  // namespace mvnsim::test
