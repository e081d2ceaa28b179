#include "host/cli/clt_results.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/parents.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/terminal.hpp"

namespace mvnsim::cli {
namespace {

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
  report.update(results::as_json(study));
  Report records;
  for (const CltSize& size : study.sizes) {
    records.push_back(results::as_json(size));
    for (const char* key : {"parent", "p", "replicates", "alpha"}) records.back()[key] = report[key];
    records.back()["seed"] = wanted.seed;
  }
  report["seconds"] = progress.seconds();
  if (!source.parent.device().is_cpu()) report["replicates_checked_on_cpu"] = study.replicates_checked;
  add_provenance(report, source.parent.device(), dtype_name<Real>, wanted.seed);
  file.write(report, records);
  print(report, options);
}

}  // namespace

void run_clt(const Options& options) { options.is_float32() ? run<float>(options) : run<double>(options); }

}  // namespace mvnsim::cli
