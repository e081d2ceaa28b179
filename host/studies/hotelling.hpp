// The exact law of the one-sample T² of n normal observations in `rank` dimensions, with n above the rank.
#pragma once

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/non_central_f.hpp>

#include "mvnsim/config.hpp"

namespace mvnsim {

class HotellingTest {
 public:
  HotellingTest(Index n, Index rank, double alpha)
      : n_(static_cast<double>(n)),
        rank_(static_cast<double>(rank)),
        alpha_(alpha),
        critical_f_(quantile(complement(boost::math::fisher_f(rank_, n_ - rank_), alpha))) {}

  /// The test rejects a larger T².
  [[nodiscard]] double critical_value() const { return critical_f_ * rank_ * (n_ - 1) / (n_ - rank_); }

  /// When the true mean is a Mahalanobis `distance` away.
  [[nodiscard]] double power(double distance) const {
    const double noncentrality = n_ * distance * distance;
    if (noncentrality == 0) return alpha_;
    if (noncentrality < 1e8) {
      return cdf(complement(boost::math::non_central_f(rank_, n_ - rank_, noncentrality), critical_f_));
    }
    // The series would be too long, and the numerator is by now as good as constant.
    const double denominator = (noncentrality + rank_) / rank_ / critical_f_ * (n_ - rank_);
    return denominator < 1e4 * n_ ? cdf(boost::math::chi_squared(n_ - rank_), denominator) : 1;
  }

 private:
  double n_;
  double rank_;
  double alpha_;
  double critical_f_;
};

}  // namespace mvnsim
