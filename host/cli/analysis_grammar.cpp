// The grammar and help of the commands that start from data or work on a model.
#include "host/cli/commands.hpp"
#include "host/cli/grammar.hpp"

namespace mvnsim::cli {
namespace {

/// Adds options to one command, in the order of its help.
class Command {
 public:
  Command(CLI::App& app, Options& options, const char* name, const char* summary, void (*run)(const Options&),
          const char* examples)
      : command_(add_command(app, options, name, summary, run, examples)), options_(options) {}

  Command& value(const char* name, std::string& value, const char* type, const std::string& help) {
    last_ = command_.add_option(name, value, help)->type_name(type);
    return *this;
  }

  Command& required() {
    last_->required();
    return *this;
  }

  Command& excludes(const char* name) {
    last_->excludes(name);
    return *this;
  }

  Command& flag(const char* name, bool& value, const char* help) {
    command_.add_flag(name, value, help);
    return *this;
  }

  Command& with(void (*add)(CLI::App&, Options&)) {
    add(command_, options_);
    return *this;
  }

  Command& data() {
    return value("DATA", options_.data, "", "A text table or .npy file, one observation a row; - is standard input")
        .with(add_table_options);
  }

  Command& distribution() { return with(add_distribution_options); }

  /// `array` is what .csv and .npy get, if anything.
  void finish(const std::string& array = "") {
    value("-o,--output", options_.output, "FILE",
          array.empty() ? "Also write the result to .json; - is JSON on standard output"
                        : "Write " + array + " to .csv or .npy, or the result to .json; - is CSV on standard output");
    devices();
  }

  void devices() {
    add_device_options(command_, options_, "f64");
    command_.get_option("--dtype")->description("Of an array that -o writes; the arithmetic is always f64");
  }

 private:
  CLI::App& command_;
  Options& options_;
  CLI::Option* last_ = nullptr;
};

void define_inference(CLI::App& app, Options& o) {
  Command(app, o, "fit", "Fit a normal model to a table, by EM if cells are missing", run_fit,
          "It reads the table once, so that may be larger than memory. Its JSON is what --model reads.\n\n"
          "Examples:\n"
          "  mvnsim fit milk.csv -o model.json\n"
          "  mvnsim condition --model model.json --given L1=24000,L2=27000")
      .data()
      .required()
      .finish();

  Command(app, o, "hotelling", "Test a table's mean with Hotelling's T-squared", run_hotelling,
          "Example:\n  mvnsim hotelling sweat.csv --mean 4,50,10")
      .data()
      .required()
      .value("--mean", o.mean, "MEAN", "The mean to test: a file, or a list such as 4,50,10")
      .required()
      .value("--alpha", o.alpha, "A", "The level of the critical value and the simultaneous intervals (default: 0.05)")
      .finish();

  Command(app, o, "normality", "Test whether a table looks normal, with simulated p-values", run_normality,
          "In the table, 0.0512(22) is 0.0512 with the standard error 0.0022.\n\n"
          "Examples:\n"
          "  mvnsim normality data.csv --seed 7 -o tests.json\n"
          "  mvnsim plot tests.json -o qq.svg")
      .data()
      .required()
      .value("--replicates", o.replicates, "R",
             "Normal samples to simulate; 0 takes the asymptotic laws (default: up to 9999, by the table's size)")
      .with(add_seed_option)
      .finish();

  Command(app, o, "outliers", "Find the rows whose Mahalanobis distance passes the exact cutoff", run_outliers,
          "Rows count from 1 below the header.\n\nExample:\n  mvnsim outliers boards.csv --columns 1-4 --alpha 0.005")
      .data()
      .required()
      .value("--alpha", o.row_alpha, "A", "The chance of a false alarm in each row (default: 0.05/n)")
      .finish("each row's squared distance");

  Command(app, o, "boxcox", "Find the powers that make a table's columns most nearly normal", run_boxcox,
          "Examples:\n"
          "  mvnsim boxcox data.csv --joint -o transformed.csv --json > powers.json\n"
          "  mvnsim transform draws.csv --boxcox powers.json --inverse -o back.csv")
      .data()
      .required()
      .flag("--joint", o.joint, "Maximise the likelihood of all columns together, and not of each alone")
      .finish("the transformed columns");

  Command(app, o, "transform", "Apply a square-root, log, logit, Fisher z or Box-Cox transformation", run_transform,
          "Example:\n  mvnsim transform shares.csv --columns 2-4 --to logit -o logits.csv")
      .data()
      .required()
      .value("--to", o.transformation, "NAME", "sqrt, log, logit or fisher")
      .value("--boxcox", o.box_cox_result, "FILE", "The JSON of `mvnsim boxcox`, whose powers are used")
      .excludes("--to")
      .flag("--inverse", o.inverse, "Undo the transformation")
      .value("-o,--output", o.output, "FILE", "Write the columns to .csv or .npy; - is CSV on standard output")
      .required()
      .devices();
}

void define_derived_models(CLI::App& app, Options& o) {
  Command(app, o, "condition", "The distribution of the other variables once some are known", run_condition,
          "Their mean is intercepts + coefficients * values. Without DATA, the JSON is a model.\n\n"
          "Examples:\n"
          "  mvnsim condition --model model.json --given L1=24000,L2=27000\n"
          "  mvnsim condition --model model.json --given L1,L2 cows.csv -o predictions.csv")
      .distribution()
      .value("--given", o.given, "LIST", "NAME=VALUE,... or, with DATA, the names alone; numbers from 1 serve as names")
      .required()
      .data()
      .finish("the means for each row of DATA");

  Command(app, o, "marginal", "The distribution of some of the variables", run_marginal,
          "Example:\n  mvnsim marginal --model model.json --variables L1,L5 -o pair.json")
      .distribution()
      .value("--variables", o.variables, "LIST", "Names, or numbers from 1, such as a,b or 1-4")
      .required()
      .finish();

  Command(app, o, "affine", "The distribution of matrix * x + offset", run_affine,
          "Example:\n  mvnsim affine --cov ar1:3:0.5 --matrix '1,1,1;1,0,-1' -o sums.json")
      .distribution()
      .value("--matrix", o.matrix, "MATRIX", "A file, or rows such as '1,1,1;1,0,-1'")
      .required()
      .value("--offset", o.offset, "LIST", "A value for each row of the matrix (default: zero)")
      .with(add_header_options)
      .finish();

  Command(app, o, "repair", "Replace an invalid covariance by the nearest valid one", run_repair,
          "It keeps the variances, and moves the correlations as little as possible.\n\n"
          "Example:\n  mvnsim repair cov.csv -o fixed.csv")
      .value("COV", o.covariance, "", "A CSV or .npy file")
      .required()
      .value("--min-eigenvalue", o.min_eigenvalue, "E", "The least eigenvalue of the correlation matrix (default: 0)")
      .finish("the valid matrix");
}

void define_estimates(CLI::App& app, Options& o) {
  Command(app, o, "probability", "The probability of a box, with its standard error", run_probability,
          "A LIST has a value for each variable, one for all, or NAME=VALUE for some; inf and -inf are no bound.\n"
          "It works until three standard errors are within both tolerances.\n\n"
          "Examples:\n"
          "  mvnsim probability --cov equi:20:0.5 --lower 0\n"
          "  mvnsim probability --model model.json --lower L1=25000 --upper L5=20000")
      .distribution()
      .value("--lower", o.lower, "LIST", "The lower bounds, or a file of them (default: none)")
      .value("--upper", o.upper, "LIST", "The upper bounds")
      .value("--tolerance", o.tolerance, "T", "The absolute tolerance (default: 1e-5)")
      .value("--relative-tolerance", o.relative_tolerance, "R", "The relative one (default: 1e-3)")
      .value("--max-points", o.max_points, "N", "Where to give up (default: after some ten seconds of CPU work)")
      .with(add_seed_option)
      .finish();

  Command(app, o, "risk", "The value at risk and expected shortfall of a portfolio", run_risk,
          "The loss is -weights * x.\n\n"
          "Example:\n  mvnsim risk --model returns.json --weights 0.5,0.3,0.2 --level 0.99 -n 1e8 --df 5")
      .distribution()
      .value("--weights", o.weights, "LIST", "A value for each variable, one for all, NAME=VALUE for some, or a file")
      .required()
      .value("--level", o.level, "L", "The share of losses that are no worse (default: 0.99)")
      .value("-n", o.count, "N", "The scenarios (default: 1e6)")
      .value("--df", o.df, "DF", "Student's t with these degrees of freedom, and the covariance as its scale matrix")
      .with(add_seed_option)
      .finish();
}

void define_descriptions(CLI::App& app, Options& o) {
  Command(app, o, "pca", "The principal components of a table or a distribution", run_pca,
          "Examples:\n"
          "  mvnsim pca returns.csv --correlation --keep 2 -o scores.csv\n"
          "  mvnsim pca --cov ar1:5:0.8")
      .data()
      .distribution()
      .flag("--correlation", o.correlation, "Standardise each variable first")
      .value("--keep", o.keep, "K", "Only the first K components")
      .finish("the scores of DATA");

  Command(app, o, "ellipsoid", "The axes and volume of the ellipsoid that holds a share of the draws", run_ellipsoid,
          "Example:\n  mvnsim ellipsoid --model model.json --coverage 0.95")
      .distribution()
      .value("--coverage", o.coverage, "C", "The share (default: 0.95)")
      .finish();

  Command(app, o, "independence", "Check or test whether two blocks of variables are independent", run_independence,
          "For a table it is Wilks' test, and numbers count the file's columns.\n\n"
          "Example:\n  mvnsim independence returns.csv --first 1-3 --second 4-5")
      .data()
      .distribution()
      .value("--first", o.variables, "LIST", "Names, or numbers from 1")
      .required()
      .value("--second", o.other_variables, "LIST", "The same (default: all the others)")
      .finish();

  Command(app, o, "entropy", "The entropy of a distribution", run_entropy, "Example:\n  mvnsim entropy --cov ar1:5:0.8")
      .distribution()
      .finish();

  Command(app, o, "kl", "The Kullback-Leibler divergence of one distribution from another", run_kl,
          "`kl` is KL(first || second), in nats.\n\nExample:\n  mvnsim kl --model a.json --to-model b.json")
      .distribution()
      .value("--to-cov", o.other_covariance, "COV", "The second distribution, as --cov")
      .value("--to-mean", o.other_mean, "MEAN", "As --mean")
      .value("--to-model", o.other_model, "FILE", "As --model")
      .excludes("--to-cov")
      .excludes("--to-mean")
      .finish();

  Command(app, o, "plot", "Draw the figure for a result", run_plot,
          "It takes the JSON of a model, ellipsoid, pca, normality, outliers, boxcox, clt or bench, and needs the\n"
          "Python package with its extra `plot`.\n\n"
          "Example:\n  mvnsim plot model.json -o model.svg")
      .value("RESULT", o.data, "", "A JSON file; - is standard input")
      .required()
      .value("-o,--output", o.output, "FILE", "The figure: .svg, .png or .pdf")
      .required()
      .value("--variables", o.variables, "LIST", "Those to show: names, or numbers from 1 (default: the first few)");
}

}  // namespace

void define_analysis_commands(CLI::App& app, Options& options) {
  define_inference(app, options);
  define_derived_models(app, options);
  define_estimates(app, options);
  define_descriptions(app, options);
}

}  // namespace mvnsim::cli
