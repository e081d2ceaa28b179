// The standard normal within an interval, on the host.
#pragma once

namespace mvnsim {

struct Interval {
  /// a < b, and either may be infinite.
  Interval(double a, double b);

  double log_mass;
  /// These two only steer searches. They keep at least half their digits, however narrow or far the interval is.
  double mean;
  double variance;
};

/// ln P(a ≤ Z ≤ b) alone, and -∞ unless a < b.
double log_mass_between(double a, double b);

}  // namespace mvnsim
