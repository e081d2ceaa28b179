#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/output.hpp"
#include "host/cli/parameters.hpp"
#include "host/cli/terminal.hpp"

namespace mvnsim::cli {

void run_repair(const Options& options) {
  Output output(options, Output::Kind::report_or_array);
  const double min_eigenvalue = parse_number(options.min_eigenvalue, "--min-eigenvalue");
  const Parameters given = read_covariance(options.covariance, max_dim);
  Repair found;
  try {
    found = nearest_covariance(given.covariance, {min_eigenvalue, given.epsilon, output.device()});
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", given.source, error.what()));
  }
  if (found.distance == 0) {
    note(given.source + " is valid as it is");
  } else if (min_eigenvalue == 0) {
    note("the nearest valid matrix is singular; --min-eigenvalue 1e-4 gives one of full rank");
  }
  if (output.wants_array()) {
    // Rounding a singular matrix to float32 is safe in a .npy file, which is judged at its own precision. CSV is not.
    if (options.is_float32() && !io::names_npy(options.output)) {
      throw InvalidArgument("rounding to f32 would undo the repair in a CSV file; leave out --dtype, or write .npy");
    }
    output.start_array({found.cov.rows(), {found.cov.cols()}, given.names});
    output.write(found.cov);
  }
  Report report;
  for (const results::Field& field : results::fields_of(found)) {
    if (field.axes > 0 && !given.names.empty()) report["names"] = given.names;
    add_fields(report, {field});
  }
  output.finish(std::move(report));
}

}  // namespace mvnsim::cli
