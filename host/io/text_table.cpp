#include "host/io/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "host/io/cells.hpp"
#include "host/io/plain_lines.hpp"
#include "host/io/text_layout.hpp"
#include "host/io/triangle.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

/// The lines that decide the layout: up to 200, and fewer if they are long.
std::vector<std::string> read_first_lines(InputFile& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<std::string> lines;
  std::size_t filled = 0;
  while (filled < 200 && (filled < 20 || file.position() < (1U << 20))) {
    auto line = file.read_line();
    if (!line) break;
    if (lines.empty() && line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
    if (line->contains('\0')) {
      throw InvalidArgument(
          fmt::format("{} is neither .npy nor UTF-8 text; a spreadsheet can save it as CSV UTF-8", file.name()));
    }
    lines.emplace_back(*line);
    if (lines.size() > 10000 || (!line->empty() && !is_comment(*line))) ++filled;
  }
  return lines;
}

class TextTable final : public Table {
 public:
  TextTable(InputFile file, const TableOptions& options)
      : Table(std::move(file)),
        options_(options),
        first_lines_(read_first_lines(file_)),
        triangle_(options.is_parameter && !options.expects_one_column ? pad_triangle(first_lines_, file_)
                                                                      : Triangle::none),
        layout_(find_layout(name(), first_lines_, options)),
        record_(layout_.separator),
        lines_read_(layout_.first_data_line) {
    columns_ = layout_.columns;
  }

  [[nodiscard]] double epsilon() const override { return std::numeric_limits<double>::epsilon(); }
  [[nodiscard]] double apparent_epsilon() const override { return layout_.numbers.epsilon; }
  [[nodiscard]] std::optional<Index> rows() const override { return std::nullopt; }
  [[nodiscard]] std::optional<double> fraction_read() const override {
    const auto size = file_.size();
    if (!size) return std::nullopt;
    return static_cast<double>(file_.position()) / static_cast<double>(*size);
  }
  [[nodiscard]] std::string last_label() const override {
    return layout_.label_column >= 0 && layout_.label_column < record_.size()
               ? std::string(record_[layout_.label_column])
               : "";
  }

  [[nodiscard]] Triangle triangle() const override { return triangle_; }

  Index read(const std::vector<Index>& chosen, MatrixView<double> out) override { return read_rows(chosen, out); }
  Index read(const std::vector<Index>& chosen, MatrixView<float> out) override { return read_rows(chosen, out); }

 private:
  using Piece = PlainLines::Piece;

  std::optional<Piece> next_piece(const std::vector<Index>& chosen, Index most) {
    const bool takes_plain = !options_.is_parameter && !record_.is_inside_record();
    const auto piece = lines_read_ < std::ssize(first_lines_)
                           ? Piece{first_lines_[lines_read_]}
                           : plain_.next(file_, layout_, chosen, takes_plain ? most : 0);
    if (piece) lines_read_ += piece->count;
    return piece;
  }

  /// Moves on by up to `most` rows. Unless they are plain there is one, and its cells are in record_.
  std::optional<Piece> next_rows(const std::vector<Index>& chosen, Index most) {
    constexpr Index max_record_lines = 1000;
    while (const auto line = next_piece(chosen, most)) {
      if (!record_.is_inside_record()) {
        if (line->values != nullptr) return line;
        record_line_ = lines_read_;
        if (is_comment(line->text)) continue;
      }
      if (record_.add_line(line->text)) {
        if (!record_.is_blank()) return Piece{};
        if (empty_row_line_ == 0 && !trim(line->text).empty()) empty_row_line_ = record_line_;
      }
      if (lines_read_ - record_line_ > max_record_lines) break;
    }
    if (record_.is_inside_record())
      throw InvalidArgument(fmt::format("{}, line {}: a quote is never closed", name(), record_line_));
    return std::nullopt;
  }

  /// Separators at the end of a line may come and go, as long as no value does.
  void require_width() const {
    const Index width = std::ssize(columns_);
    bool fits = true;
    for (Index j = std::min(width, record_.size()); j < std::max(width, record_.size()); ++j) {
      fits = fits && (j < width ? !columns_[j].is_data : record_[j].empty());
    }
    if (fits) return;
    throw InvalidArgument(fmt::format("{}, line {} has {} cell{}, but the table has {} columns", name(), record_line_,
                                      record_.size(), record_.size() == 1 ? "" : "s", width));
  }

  void check_record() const {
    require_width();
    if (options_.is_parameter || !is_total(last_label())) return;
    throw InvalidArgument(fmt::format("{}, line {} is labelled '{}'; remove it, or rename it if it is a point", name(),
                                      record_line_, last_label()));
  }

  void report_empty_rows() {
    options_.note(fmt::format("{}: rows with only empty cells are skipped, the first on line {}", name(),
                              std::exchange(empty_row_line_, -1)));
  }

  double number_in(Index column) {
    const std::string_view text = column < record_.size() ? record_[column] : "";
    const Cell cell = parse_cell(text);
    char& mark = layout_.numbers.decimal_mark;
    if (mark == '\0' && !may_group_thousands(text, cell.decimal_mark, layout_.separator)) mark = cell.decimal_mark;
    if (cell.is_read_with(mark)) return cell.value;

    std::string fault = "is not a number";
    if (cell.is_read_with(cell.decimal_mark)) {
      fault = "has another decimal mark than the cells before it, or groups its digits";
    } else if (cell.kind == Cell::Kind::formatted) {
      fault = "is not a plain number; save it without symbols or grouping";
    } else if (record_line_ == layout_.first_data_line + 1 && !options_.is_parameter && columns_[column].name.empty()) {
      fault += "; if that line is the header, add --header";
    }
    throw InvalidArgument(
        fmt::format("{}, line {}, column {}: '{}' {}", name(), record_line_, column + 1, text.substr(0, 40), fault));
  }

  template <class Real>
  Index read_rows(const std::vector<Index>& chosen, MatrixView<Real> out) {
    Index row = 0;
    while (row < out.rows()) {
      const auto rows = next_rows(chosen, out.rows() - row);
      if (!rows) break;
      if (empty_row_line_ > 0) report_empty_rows();
      if (rows->values != nullptr) {
        std::copy_n(rows->values, rows->count * out.cols(), &out(row, 0));
      } else {
        check_record();
        for (Index j = 0; j < out.cols(); ++j) out(row, j) = static_cast<Real>(number_in(chosen[j]));
      }
      row += rows->count;
    }
    return row;
  }

  TableOptions options_;
  std::vector<std::string> first_lines_;
  Triangle triangle_;
  TextLayout layout_;
  RecordSplitter record_;
  Index lines_read_;
  PlainLines plain_;          ///< Those after the first ones.
  Index empty_row_line_ = 0;  ///< The first row of separators alone, until it is reported; then negative.
  Index record_line_ = 0;     ///< From 1.
};

}  // namespace

std::unique_ptr<Table> open_text_table(InputFile file, const TableOptions& options) {
  return std::make_unique<TextTable>(std::move(file), options);
}

}  // namespace mvnsim::io
