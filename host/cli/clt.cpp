#include "host/cli/clt_results.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/parents.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"

namespace mvnsim::cli {
namespace {

Report histogram_report(const Histogram& histogram) {
  return {{"low", histogram.low}, {"width", histogram.width}, {"counts", histogram.counts}};
}

template <class Real>
void run(const Options& options) {
  CltOptions wanted{
      .sizes = parse_sizes(options.sizes),
      .replicates = static_cast<Index>(parse_whole_number(options.replicates, "--replicates", max_replicates)),
      .seed = choose_seed(options),
      .alpha = parse_number(options.alpha, "--alpha"),
      .cpu_check = true};
  const auto source = NamedParent<Real>::open(options, open_device(options));
  ResultFile file(options.output);
  Progress progress;
  wanted.progress = [&](double done) { progress.show(done); };
  const CltStudy study = clt_study(source.parent, wanted);
  note_gaps(study, source.parent.moments().rank(), source.label);

  Report report;
  source.describe(report);
  report.update({{"replicates", wanted.replicates}, {"alpha", wanted.alpha}});
  Report records;
  for (const CltSize& size : study.sizes) {
    Report entry = to_report(size);
    records.push_back(entry);
    records.back().update({{"parent", source.label},
                           {"p", source.parent.dim()},
                           {"replicates", wanted.replicates},
                           {"alpha", wanted.alpha},
                           {"seed", wanted.seed}});
    entry["histograms"] = {{"distance", histogram_report(size.distances)},
                           {"marginal", histogram_report(size.marginals)}};
    report["sizes"].push_back(entry);
  }
  report["rates"] = {{"mean_error", to_report(study.rates.mean_error)},
                     {"cov_error", to_report(study.rates.cov_error)},
                     {"ks_chi2", to_report(study.rates.ks_chi2)},
                     {"ks_marginal", to_report(study.rates.ks_marginal)}};
  report["seconds"] = progress.seconds();
  if (!source.parent.device().is_cpu()) report["replicates_checked_on_cpu"] = study.replicates_checked;
  add_provenance(report, source.parent.device(), dtype_name<Real>, wanted.seed);
  file.write(report, records);
  print(report, options);
}

}  // namespace

void run_clt(const Options& options) { options.is_float32() ? run<float>(options) : run<double>(options); }

}  // namespace mvnsim::cli
