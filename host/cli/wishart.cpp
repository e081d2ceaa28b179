#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/cli/commands.hpp"
#include "host/cli/density_sum.hpp"
#include "host/cli/job.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"
#include "host/cli/variable_names.hpp"
#include "host/cluster/encoding.hpp"
#include "host/cluster/shared_array.hpp"
#include "host/io/names.hpp"
#include "host/io/table.hpp"

namespace mvnsim::cli {
namespace {

using cluster::team;

template <class Real>
WishartFamily<Real> distribution(const Options& options, const Normal<Real>& scale) {
  const double df = parse_number(options.df, "--df");
  if (options.inverse) return InverseWishart<Real>(df, scale);
  return Wishart<Real>(df, scale);
}

template <class Real>
class WishartRun {
 public:
  explicit WishartRun(const Options& options)
      : options_(options),
        job_(Job<Real>::open(options, std::nullopt, max_matrix_dim)),
        wishart_(distribution(options, job_.normal)),
        p_(wishart_.dim()),
        progress_(options.output != "-") {}

  Report draw() {
    const Index n = parse_count(options_);
    const Position where = choose_position(options_, n);
    const Range share = team().share(n);
    std::optional<cluster::SharedArray<Real>> writer;
    if (!options_.output.empty()) {
      writer.emplace(options_.output, io::ArrayShape{n, {p_, p_}, entry_names(job_.names, "")});
    }
    MergeTree<Sums> sums;
    Index overflowed = 0;
    const auto receive = [&](MatrixView<const Real> chunk, Position at) {
      if (job_.check) job_.check->check_wishart(wishart_, chunk, at, p_ > 64 ? 1 : 8, options_.factors);
      if (writer) writer->write(chunk);
      for (Index i = 0; i < chunk.rows() && options_.inverse; ++i) {
        overflowed += std::isinf(chunk(i, 0)) || std::isinf(chunk(i, p_ * p_ - 1)) ? 1 : 0;
      }
      const auto first = static_cast<Index>(at.first - where.first);
      if (!writer) sums.merge(column_sums(chunk, first));
      progress_.show(static_cast<double>(first + chunk.rows() - share.begin) / static_cast<double>(share.size()));
      team().poll();
    };
    sample_chunks(wishart_, share.size(), start_of(share, where), receive, {}, options_.factors);
    overflowed = team().sum(overflowed);
    if (overflowed > 0)
      note(fmt::format("{} of {} matrices overflow, as df is so near p - 1; --factors has twice the range", overflowed,
                       n));

    Report report{{"n", n}};
    if (where.first > 0) report["first"] = where.first;
    describe(report);
    if (writer) {
      writer->commit();
      report["output"] = options_.output;
    } else {
      report["mean"] = mean_of(std::move(sums), n);
      const bool has_mean = !options_.inverse || wishart_.df() > static_cast<double>(p_ + 1);
      report["expected_mean"] = has_mean ? to_report(wishart_.mean().view()) : Report();
    }
    job_.conclude(report, static_cast<double>(n) * static_cast<double>(p_), progress_.seconds(), where.seed);
    return report;
  }

  Report evaluate() {
    const auto table = io::open_table(
        options_.data,
        {.note = note, .has_header = options_.has_header, .expects_one_column = p_ == 1, .matrix_side = p_});
    std::vector<Index> columns = table->data_columns();
    const std::vector<std::string> header = table->names_of(columns);
    if (const auto order = io::match_names(entry_names(job_.names, ""), header, table->name())) {
      const std::vector<Index> all = std::exchange(columns, {});
      for (const Index i : *order) columns.push_back(all[i]);
    } else if (!header.empty() && !job_.names.empty()) {
      note(
          fmt::format("{} has other names than the scale's entries, so its columns are taken in order", table->name()));
    }
    if (std::ssize(columns) != p_ * p_) {
      throw InvalidArgument(fmt::format("{} has {} numbers a row, but a {} by {} matrix needs {}", table->name(),
                                        columns.size(), p_, p_, p_ * p_));
    }
    std::optional<io::ArrayWriter<Real>> writer;
    if (!options_.output.empty()) writer.emplace(options_.output, io::ArrayShape{table->rows()});

    const Device device = wishart_.device();
    const Index chunk_values = Index{1} << (device.is_cpu() ? 19 : 23);
    Matrix<Real> chunk(std::max<Index>(chunk_values / (p_ * p_), 1), p_ * p_);
    DensitySum sum;
    for (Index rows = chunk.rows(); rows == chunk.rows();) {
      rows = table->read(columns, chunk.view());
      const MatrixView<const Real> matrices = chunk.rows(0, rows);
      const Vector<Real> values =
          device.is_cpu() ? wishart_.logpdf(matrices) : to_host(wishart_.logpdf(to_device(matrices, device)));
      if (job_.check) job_.check->check_wishart_logpdf(wishart_, matrices, values, p_ > 64 ? 1 : 8);
      for (Index i = 0; i < rows; ++i) sum.add(values[i]);
      if (writer) writer->write(values.view().as_column());
      progress_.show(table->fraction_read());
    }
    if (writer) writer->commit();

    Report report = sum.report("are not symmetric and positive definite");
    describe(report);
    if (writer) report["output"] = options_.output;
    job_.conclude(report, static_cast<double>(sum.rows) * static_cast<double>(p_), progress_.seconds(), std::nullopt);
    return report;
  }

 private:
  /// Right only on the root.
  [[nodiscard]] Report mean_of(MergeTree<Sums> sums, Index n) const {
    team().gather(team().is_root() ? Report() : cluster::encode(sums),
                  [&](const Report& theirs, int) { sums.merge(cluster::decode_sums(theirs)); });
    std::vector<double> mean = sums.nodes().empty() ? std::vector<double>(p_ * p_) : std::move(sums).total().values;
    for (double& entry : mean) entry /= static_cast<double>(n);
    return to_report(MatrixView<const double>(mean.data(), p_, p_));
  }

  void describe(Report& report) const {
    job_.describe(report);
    report.update({{"rank", wishart_.rank()}, {"df", wishart_.df()}, {"inverse", options_.inverse}});
  }

  const Options& options_;
  Job<Real> job_;
  WishartFamily<Real> wishart_;
  Index p_;
  Progress progress_;
};

template <class Real>
Report run(const Options& options) {
  if (options.count.empty() && options.data.empty()) {
    throw InvalidArgument("say how many matrices to draw with -n, or name a file of them with --logpdf");
  }
  WishartRun<Real> job(options);
  return options.data.empty() ? job.draw() : job.evaluate();
}

}  // namespace

void run_wishart(const Options& options) {
  print(options.is_float32() ? run<float>(options) : run<double>(options), options);
}

}  // namespace mvnsim::cli
