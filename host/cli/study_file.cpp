#include "host/cli/study_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>

#include "host/cli/options.hpp"
#include "host/cli/parents.hpp"
#include "host/io/input_file.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr double max_scenarios = 100000;

class StudyFile {
 public:
  explicit StudyFile(const std::string& path) : path_(path) {
    std::string text(max_file_bytes + 1, '\0');
    text.resize(io::InputFile(path).read(text.data(), text.size()));
    if (text.size() > max_file_bytes) throw InvalidArgument(path + " is above the limit of 1 MiB for a study file");
    try {
      table_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw InvalidArgument(
          fmt::format("{}, line {}, is not TOML: {}. Text, and a seed from 2^63 on, go in plain quotes; lists are like "
                      "[1, 2, 3], and numbers like 0.05",
                      path, error.source().begin.line, error.description()));
    }
    // Each key, and what it stands for: the command line's names work too.
    const std::map<std::string, std::string> known_keys{{"covariance", "covariance"},
                                                        {"cov", "covariance"},
                                                        {"p", "p"},
                                                        {"parent", "parent"},
                                                        {"n", "n"},
                                                        {"sizes", "n"},
                                                        {"shift", "shift"},
                                                        {"replicates", "replicates"},
                                                        {"seed", "seed"},
                                                        {"alpha", "alpha"},
                                                        {"columns", "columns"},
                                                        {"header", "header"}};
    for (const auto& [key, node] : table_) {
      const auto known = known_keys.find(io::folded_name(std::string(key)));
      if (known == known_keys.end()) {
        fail(node,
             fmt::format(
                 "'{}' is not one of covariance, p, parent, n, shift, replicates, seed, alpha, columns and header{}",
                 key.str(), node.is_value() || node.is_array() ? "" : "; keys go at the top, in no section"));
      }
      if (!nodes_.emplace(known->second, &node).second) fail(node, known->second + " is given twice");
    }
  }

  StudyPlan plan() const {
    StudyPlan plan;
    for (const toml::node* node : list("n"))
      plan.sizes.push_back(static_cast<Index>(whole(*node, "n", max_sample_size)));
    if (plan.sizes.empty()) throw InvalidArgument(path_ + " needs the sample sizes, as in n = [10, 100]");
    for (const toml::node* node : list("shift")) plan.shifts.push_back(shift(*node));
    if (plan.shifts.empty()) plan.shifts.emplace_back(0.0);
    if (const toml::node* node = find("replicates")) plan.replicates = whole(*node, "replicates", max_replicates);
    if (const toml::node* node = find("seed"))
      plan.seed = whole(*node, "seed", std::numeric_limits<std::uint64_t>::max());
    if (const toml::node* node = find("alpha")) plan.alpha = number(*node, "alpha");
    for (const toml::node* node : list("columns")) {
      plan.columns += plan.columns.empty() ? "" : ",";
      plan.columns += node->is_integer() ? std::to_string(whole(*node, "columns", max_dim)) : text(*node, "columns");
    }
    if (const toml::node* node = find("header")) {
      if (!node->is_boolean()) fail(*node, "header needs true or false");
      plan.has_header = node->as_boolean()->get();
    }
    plan.populations = populations(static_cast<double>(plan.sizes.size() * plan.shifts.size()));
    return plan;
  }

 private:
  [[noreturn]] void fail(const toml::node& node, const std::string& reason) const {
    throw InvalidArgument(fmt::format("{}, line {}: {}", path_, node.source().begin.line, reason));
  }

  [[nodiscard]] const toml::node* find(const std::string& key) const {
    return nodes_.contains(key) ? nodes_.at(key) : nullptr;
  }

  /// A single value is a list of one.
  [[nodiscard]] std::vector<const toml::node*> list(const std::string& key) const {
    const toml::node* const node = find(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node->as_array()) items.push_back(&item);
    if (items.empty()) fail(*node, key + " is an empty list");
    return items;
  }

  [[nodiscard]] std::string text(const toml::node& node, const char* key) const {
    if (!node.is_string() || node.as_string()->get().empty())
      fail(node, fmt::format("{} needs a name, a pattern or a file, in quotes", key));
    return node.as_string()->get();
  }

  [[nodiscard]] double number(const toml::node& node, const char* key) const {
    const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
    if (!value || !std::isfinite(*value))
      fail(node, fmt::format("{} needs a single finite number here, without quotes", key));
    return *value;
  }

  /// TOML takes 1e6 for a real number, and has no integers from 2^63 on; those go in quotes.
  [[nodiscard]] std::uint64_t whole(const toml::node& node, const char* key, std::uint64_t largest) const {
    if (!node.is_number() && !node.is_string()) fail(node, fmt::format("{} needs a whole number", key));
    if (node.is_floating_point() && node.as_floating_point()->get() >= 0x1p53) {
      fail(node, fmt::format("{} is too large to be exact as a real number; write out its digits", key));
    }
    const std::string digits = node.is_string()    ? node.as_string()->get()
                               : node.is_integer() ? std::to_string(node.as_integer()->get())
                                                   : fmt::format("{}", node.as_floating_point()->get());
    return parse_whole_number(digits, fmt::format("{}, line {}: {}", path_, node.source().begin.line, key), largest);
  }

  [[nodiscard]] GivenShift shift(const toml::node& node) const {
    if (!node.is_array()) return number(node, "shift");
    std::vector<double> vector;
    for (const toml::node& item : *node.as_array()) vector.push_back(number(item, "shift"));
    return vector;
  }

  [[nodiscard]] std::string beside_file(const std::string& name) const {
    return std::filesystem::path(path_).parent_path() / name;
  }

  /// A pattern that leaves its dimension out, or has the letter P there, stands for one of each p.
  [[nodiscard]] std::vector<Population> covariances() const {
    std::vector<const toml::node*> given = list("covariance");
    const toml::value<std::string> identity("identity");
    if (given.empty() && find("p") != nullptr) given.push_back(&identity);
    std::vector<Population> found;
    bool p_is_used = false;
    for (const toml::node* node : given) {
      const std::string name = text(*node, "covariance");
      std::vector<std::string> parts = io::split(io::folded_name(name), ':');
      const std::size_t whole_parts = parts[0] == "identity" ? 2 : parts[0] == "ar1" || parts[0] == "equi" ? 3 : 0;
      if (parts.size() + 1 == whole_parts) parts.insert(parts.begin() + 1, "p");
      if (whole_parts == 0 || parts[1] != "p") {
        found.push_back({whole_parts == 0 ? beside_file(name) : io::folded_name(name), name, {}, {}});
        continue;
      }
      if (find("p") == nullptr)
        fail(*node, fmt::format("the covariance {} needs its dimensions, as in p = [2, 5]", name));
      p_is_used = true;
      for (const toml::node* p : list("p")) {
        parts[1] = std::to_string(whole(*p, "p", max_matrix_dim));
        found.push_back({fmt::format("{}", fmt::join(parts, ":")), name, {}, {}});
        require_few(static_cast<double>(found.size()));
      }
    }
    if (find("p") != nullptr && !p_is_used) {
      fail(*find("p"),
           "p has no effect, because every covariance has its own dimension; a pattern such as ar1:P:0.5 takes it");
    }
    return found;
  }

  void require_few(double scenarios) const {
    if (scenarios > max_scenarios) throw InvalidArgument(path_ + " has more than the limit of 100,000 scenarios");
  }

  [[nodiscard]] std::vector<Population> populations(double scenarios_each) const {
    std::vector<std::string> laws;
    std::vector<Population> tables;
    for (const toml::node* node : list("parent")) {
      const std::string name = text(*node, "parent");
      if (const std::string file = resampled_file(name); file.empty()) {
        laws.push_back(name);
      } else {
        tables.push_back({{}, {}, "data:" + beside_file(file), name});
      }
    }
    if (find("parent") == nullptr) laws.emplace_back("normal");
    if (tables.empty() && find("columns") != nullptr)
      fail(*find("columns"), "columns applies only to a parent data:FILE");

    const std::vector<Population> matrices = covariances();
    if (!laws.empty() && matrices.empty()) {
      throw InvalidArgument(path_ +
                            " needs a covariance or the dimensions, as in covariance = \"ar1:P:0.5\" and p = [2, 5]");
    }
    if (laws.empty() && !matrices.empty()) {
      throw InvalidArgument(path_ + " has only data parents, which have their own covariance and p; leave those out");
    }
    require_few(scenarios_each * static_cast<double>(matrices.size() * laws.size() + tables.size()));
    std::vector<Population> all;
    for (const Population& matrix : matrices) {
      for (const std::string& law : laws) all.push_back({matrix.covariance, matrix.covariance_label, law, {}});
    }
    all.insert(all.end(), tables.begin(), tables.end());
    return all;
  }

  std::string path_;
  toml::table table_;
  std::map<std::string, const toml::node*> nodes_;
};

}  // namespace

StudyPlan read_study_plan(const std::string& path) { return StudyFile(path).plan(); }

}  // namespace mvnsim::cli
