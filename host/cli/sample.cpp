#include <algorithm>
#include <bit>

#include "host/cli/commands.hpp"
#include "host/cli/job.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cluster/encoding.hpp"
#include "host/cluster/shared_array.hpp"

namespace mvnsim::cli {
namespace {

using cluster::team;

template <class Real>
class SampleRun {
 public:
  explicit SampleRun(const Options& options)
      : n_(parse_count(options)),
        where_(choose_position(options, n_)),
        job_(Job<Real>::open(options)),
        progress_(options.output != "-") {}

  Report run(const Options& options) {
    const std::string& output = options.output;
    Report report{{"n", n_}};
    if (where_.first > 0) report["first"] = where_.first;
    job_.describe(report);
    if (output.empty()) {
      summarise(report, options.json);
    } else {
      write(output);
      report["output"] = output;
    }
    job_.conclude(report, static_cast<double>(n_), progress_.seconds(), where_.seed);
    return report;
  }

 private:
  [[nodiscard]] Index rows_through(MatrixView<const Real> chunk, Position at) const {
    return static_cast<Index>(at.first - where_.first) + chunk.rows();
  }

  void show_progress(MatrixView<const Real> chunk, Position at, Range share) {
    progress_.show(static_cast<double>(rows_through(chunk, at) - share.begin) / static_cast<double>(share.size()));
    team().poll();
  }

  void write(const std::string& path) {
    cluster::SharedArray<Real> writer(path, {n_, {job_.normal.dim()}, job_.names});
    const Range share = team().share(n_);
    sample_chunks(job_.normal, share.size(), start_of(share, where_), [&](MatrixView<const Real> chunk, Position at) {
      if (job_.check) job_.check->check_draws(chunk, at, job_.rows_to_check());
      writer.write(chunk);
      show_progress(chunk, at, share);
    });
    writer.commit();
  }

  void summarise(Report& report, bool in_full) {
    constexpr Index moment_rows_to_check = 10000;
    MomentAccumulator<Real> accumulator(job_.normal.dim(), job_.normal.device());
    const Range share = accumulator.take_share(n_, team().rank(), team().size());
    std::uint64_t chunks = 0;
    observe_chunks(job_.normal, share.size(), start_of(share, where_), [&](MatrixView<const Real> chunk, Position at) {
      accumulator.add(chunk);
      // A card makes a chunk faster than the CPU can check it, so the checks thin out.
      ++chunks;
      if (job_.check && (std::has_single_bit(chunks) || chunks % 256 == 0 || rows_through(chunk, at) == share.end)) {
        job_.check->check_draws(chunk, at, job_.rows_to_check());
        if (chunks == 1) job_.check->check_moments(chunk.rows(0, std::min(chunk.rows(), moment_rows_to_check)));
      }
      show_progress(chunk, at, share);
    });
    team().gather(team().is_root() ? Report() : cluster::as_binary(accumulator.partial()),
                  [&](const Report& theirs, int) { accumulator.merge(cluster::from_binary(theirs)); });
    if (!team().is_root()) return;
    const Moments result = accumulator.result();
    const Index rows = in_full ? result.cov.rows() : std::min<Index>(result.cov.rows(), max_shown + 1);
    report["mean"] = to_report(result.mean.view());
    report["cov"] = to_report(result.cov.rows(0, rows));
  }

  Index n_;
  Position where_;
  Job<Real> job_;
  Progress progress_;
};

}  // namespace

void run_sample(const Options& options) {
  const Report report =
      options.is_float32() ? SampleRun<float>(options).run(options) : SampleRun<double>(options).run(options);
  print(report, options);
}

}  // namespace mvnsim::cli
