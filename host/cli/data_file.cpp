#include "host/cli/data_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/cli/setup.hpp"
#include "host/cli/variable_names.hpp"
#include "host/io/names.hpp"

namespace mvnsim::cli {
namespace {

constexpr Index chunk_values = 1 << 17;

}  // namespace

DataFile::DataFile(const std::string& path, const Options& options, const io::TableOptions& how)
    : table_(io::open_table(path, how)),
      columns_(options.columns.empty() ? table_->data_columns() : io::select_columns(*table_, options.columns)),
      progress_(options.output != "-") {}

DataFile::DataFile(const std::string& path, const Options& options)
    : DataFile(path, options, {.note = note, .has_header = options.has_header}) {
  std::set<std::string> seen;
  for (const std::string& column : header()) {
    if (column.empty() || seen.insert(column).second) continue;
    note(fmt::format("{}: the name '{}' stands more than once, so those columns must be chosen by number", name(),
                     column));
    break;
  }
}

DataFile::DataFile(const Options& options, const std::vector<std::string>& names, Index dim, const std::string& owner,
                   bool takes_any)
    : DataFile(options.data, options,
               {.note = note,
                .has_header = options.has_header,
                .expects_one_column = dim == 1 && options.columns.empty() && options.given.empty(),
                .names = names,
                .row_length = dim}) {
  const std::vector<std::string> available = header();
  std::set<std::string> present;
  for (const std::string& column : available) present.insert(io::folded_name(column));
  for (Index j = 0; j < std::ssize(names); ++j) {
    if (!takes_any || present.contains(io::folded_name(names[j]))) variables_.push_back(j);
  }
  if (const auto order = io::match_names(picked(names, variables_), available, name())) {
    if (order->size() < columns_.size())
      note(fmt::format("{}: only the columns that {} names are used", name(), owner));
    columns_ = picked(columns_, *order);
    return;
  }
  variables_.resize(dim);
  std::iota(variables_.begin(), variables_.end(), 0);
  if (const Index count = std::ssize(columns_); count != dim) {
    throw InvalidArgument(fmt::format(
        "{} {} {} column{} of numbers, but {} has {}{}", name(), options.columns.empty() ? "has" : "with --columns has",
        count, count == 1 ? "" : "s", owner, dim, count > dim ? "; choose among them with --columns" : ""));
  }
  if (!names.empty() && !available.empty()) {
    note(fmt::format("{} has other names than {}, so its columns are taken in order", name(), owner));
  }
}

std::vector<std::string> DataFile::names() const { return names_or_numbered(header(), dim()); }

Labels DataFile::labels() const {
  Labels labels;
  for (const Index j : columns_) {
    const std::string& heading = table_->columns()[j].name;
    labels.push_back(fmt::format("column {}{}", j + 1, heading.empty() ? "" : " (" + heading + ")"));
  }
  return labels;
}

Index DataFile::read(MatrixView<double> space) {
  const Index count = table_->read(columns_, space);
  progress_.show(table_->fraction_read());
  if (count < space.rows()) erase_bar();
  return count;
}

Data DataFile::stream(Device device) {
  Data data({dim(), [this](MatrixView<double> space) { return read(space); }}, device);
  data.labels = labels();
  return data;
}

void DataFile::for_each_chunk(const std::function<void(MatrixView<double>, Index)>& use, Index width) {
  Matrix<double> space(std::max<Index>(chunk_values / std::max(dim(), width), 1), dim());
  for (Index first = 0, count = space.rows(); count == space.rows(); first += count) {
    count = read(space);
    use(space.rows(0, count), first);
  }
}

MatrixView<double> DataFile::read_all() {
  if (!table_->is_piped()) held_.reserve(table_->rows().value_or(0) * dim());
  for_each_chunk([&](MatrixView<double> rows, Index /*first*/) {
    held_.insert(held_.end(), rows.data(), rows.data() + rows.size());
  });
  return {held_.data(), std::ssize(held_) / dim(), dim()};
}

Data DataFile::held(Device device) {
  Data data(read_all());
  data.device = device;
  data.labels = labels();
  return data;
}

void DataFile::note_skipped(Index rows) const {
  if (rows == 0) return;
  note(fmt::format("{}: {} row{} with missing values {} left out", name(), rows, rows == 1 ? "" : "s",
                   rows == 1 ? "is" : "are"));
}

}  // namespace mvnsim::cli
