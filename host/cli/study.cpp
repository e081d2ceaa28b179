#include <fmt/format.h>

#include <algorithm>

#include "host/cli/clt_run.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/setup.hpp"
#include "host/cli/study_file.hpp"
#include "host/io/array_writer.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

template <class Real>
class StudyRun {
  using Opened = StudyPopulation<Real>;

 public:
  explicit StudyRun(const Options& options) : options_(options), plan_(read_study_plan(options.data)) {
    refuse_overwriting(options.data, options);
    if (!options.replicates.empty())
      plan_.replicates = parse_whole_number(options.replicates, "--replicates", max_replicates);
    if (!options.dump.empty() && !plan_.seed && options.seed.empty()) {
      throw InvalidArgument("--dump needs the study's seed: put it in the file, or give --seed");
    }
    if (!options.seed.empty()) plan_.seed = given_seed(options);
    if (!plan_.replicates)
      throw InvalidArgument(options.data + " needs a number of replicates, as in replicates = 1e5");
    device_ = open_device(options);
  }

  void run() {
    // All are opened and checked first, so that a mistake in the last costs no waiting.
    std::vector<Opened> all;
    all.reserve(plan_.populations.size());
    for (const Population& population : plan_.populations) all.push_back(open(population));
    Report shifts;
    for (const GivenShift& shift : plan_.shifts) std::visit([&](const auto& given) { shifts.push_back(given); }, shift);
    run_populations(options_, all, shifts, plan_.seed);
  }

  void dump() const {
    const std::vector<std::string> parts = io::split(options_.dump, ':');
    if (parts.size() != 2)
      throw InvalidArgument(fmt::format("--dump takes SCENARIO:REPLICATE, such as 3:17, not '{}'", options_.dump));
    const auto number = [](const std::string& text, const char* what, Index count) {
      const auto value =
          static_cast<Index>(parse_whole_number(text, fmt::format("the {} of --dump", what), max_replicates));
      if (value >= 1 && value <= count) return value - 1;
      throw InvalidArgument(fmt::format("there is no {} {}: they are numbered from 1 to {}", what, value, count));
    };
    const Index scenario = number(parts[0], "scenario", plan_.scenarios());
    const Index replicate = number(parts[1], "replicate", *plan_.replicates);
    const Index shifts = std::ssize(plan_.shifts);
    const Index n = plan_.sizes[scenario / shifts % std::ssize(plan_.sizes)];
    const Opened opened = open(plan_.populations[scenario / shifts / std::ssize(plan_.sizes)]);
    const std::vector<double>& shift = opened.wanted.shifts[scenario % shifts];
    const Parent<Real>& parent = opened.source.parent;

    io::ArrayWriter<double> writer(options_.output, {n, {parent.dim()}, opened.source.names});
    replicate_data(parent, n, {*plan_.seed, static_cast<std::uint64_t>(replicate)}, [&](MatrixView<const double> rows) {
      Matrix<double> shifted = to_host(rows);
      for (Index i = 0; i < rows.size(); ++i) shifted.data()[i] += shift[i % rows.cols()];
      writer.write(shifted);
    });
    writer.commit();

    Report report{{"scenario", scenario + 1}, {"replicate", replicate + 1}, {"n", n}};
    opened.source.describe(report);
    report.update({{"shift", shift}, {"output", options_.output}});
    add_provenance(report, device_, dtype_name<Real>, plan_.seed);
    print(report, options_);
  }

 private:
  [[nodiscard]] Opened open(const Population& population) const {
    Options options = options_;
    options.covariance = population.covariance;
    options.parent = population.parent;
    if (population.covariance.empty()) options.columns = plan_.columns;
    if (!options.has_header) options.has_header = plan_.has_header;
    try {
      Opened opened{NamedParent<Real>::open(options, device_),
                    {plan_.sizes, *plan_.replicates, 0, plan_.alpha, {}, true},
                    population.covariance.empty() ? Report() : Report(population.covariance_label)};
      if (!population.parent_label.empty()) opened.source.label = population.parent_label;
      for (const GivenShift& shift : plan_.shifts) {
        const double* const length = std::get_if<double>(&shift);
        opened.wanted.shifts.push_back(length != nullptr ? opened.source.parent.shift_by(*length) : std::get<1>(shift));
      }
      clt_designs(opened.source.parent, opened.wanted);  // So that its complaints name the file.
      return opened;
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{}: {}", options_.data, error.what()));
    }
  }

  const Options& options_;
  StudyPlan plan_;
  Device device_;
};

template <class Real>
void run(const Options& options) {
  StudyRun<Real> study(options);
  options.dump.empty() ? study.run() : study.dump();
}

}  // namespace

void run_study(const Options& options) {
  Options with_output = options;
  if (!options.dump.empty() && options.output.empty()) with_output.output.push_back('-');
  options.is_float32() ? run<float>(with_output) : run<double>(with_output);
}

}  // namespace mvnsim::cli
