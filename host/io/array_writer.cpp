#include "host/io/array_writer.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <numeric>

#include "host/io/cells.hpp"
#include "host/io/npy_header.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

constexpr Index max_value_chars = 25;

template <class Real>
std::size_t format_csv(MatrixView<const Real> rows, char* const text) {
  char* next = text;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) {
      next = std::to_chars(next, next + max_value_chars, rows(i, j)).ptr;
      *next++ = j + 1 < rows.cols() ? ',' : '\n';
    }
  }
  return next - text;
}

}  // namespace

bool names_npy(const std::string& path) {
  const std::string ending = std::filesystem::path(path).extension();
  if (strcasecmp(ending.c_str(), ".npy") == 0) return true;
  if (strcasecmp(ending.c_str(), ".csv") == 0 || path == "-") return false;
  throw InvalidArgument(
      fmt::format("cannot tell the format of '{}'; end the name in .npy or .csv, or use - for CSV on "
                  "standard output",
                  path));
}

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  return text.find_first_of("\",;#| \t\r\n") == std::string::npos ? text : io::quoted(text);
}

template <class Real>
ArrayWriter<Real>::ArrayWriter(const std::string& path, ArrayShape shape)
    : shape_(std::move(shape)),
      is_npy_(names_npy(path)),
      file_(path, static_cast<double>(shape_.rows.value_or(0)) *
                      std::reduce(shape_.row_shape.begin(), shape_.row_shape.end(), 1.0, std::multiplies()) *
                      (is_npy_ ? sizeof(Real) : 2)) {
  if (is_npy_) {
    file_.write(npy_header(shape_.rows.value_or(0)));
    return;
  }
  for (std::size_t j = 0; j < shape_.names.size(); ++j) {
    file_.write(csv_text(shape_.names[j]) + (j + 1 < shape_.names.size() ? ',' : '\n'));
  }
}

template <class Real>
ArrayWriter<Real>::ArrayWriter(const std::string& path, ArrayShape shape, const std::string& unfinished_path)
    : shape_(std::move(shape)), is_npy_(true), file_(path, unfinished_path) {}

template <class Real>
void ArrayWriter<Real>::claim(Index first_row, Index rows) {
  const Index row_bytes =
      std::reduce(shape_.row_shape.begin(), shape_.row_shape.end(), Index{sizeof(Real)}, std::multiplies());
  file_.claim(std::ssize(npy_header(0)) + first_row * row_bytes, rows * row_bytes);
}

template <class Real>
std::string ArrayWriter<Real>::npy_header(Index rows) const {
  std::vector<Index> shape{rows};
  for (const Index extent : shape_.row_shape) shape.push_back(extent);
  return format_npy_header(sizeof(Real), shape);
}

template <class Real>
void ArrayWriter<Real>::write(MatrixView<const Real> rows) {
  rows_written_ += rows.rows();
  if (is_npy_) return file_.write({reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Real)});

  // Finding the digits takes far longer than drawing the values, so all threads share it.
  const Index piece_rows = std::max<Index>(1, 16384 / rows.cols());
  const int threads = static_cast<int>(std::clamp<Index>(rows.rows() / piece_rows, 1, std::min(num_threads(), 64)));
  text_.resize(threads);
  for (std::string& text : text_) text.resize(std::min(piece_rows, rows.rows()) * rows.cols() * max_value_chars);
  std::vector<std::size_t> lengths(threads);
  for (Index first = 0; first < rows.rows(); first += threads * piece_rows) {
#pragma omp parallel for num_threads(threads) default(none) shared(threads, first, piece_rows, rows, lengths)
    for (int piece = 0; piece < threads; ++piece) {
      const Index begin = std::min(first + piece * piece_rows, rows.rows());
      lengths[piece] = format_csv(rows.rows(begin, std::min(begin + piece_rows, rows.rows())), text_[piece].data());
    }
    for (int piece = 0; piece < threads; ++piece) file_.write({text_[piece].data(), lengths[piece]});
  }
}

template <class Real>
void ArrayWriter<Real>::commit(Index rows_of_others) {
  rows_written_ += rows_of_others;
  if (is_npy_ && rows_written_ != shape_.rows.value_or(0)) file_.overwrite_start(npy_header(rows_written_));
  file_.commit();
}

template class ArrayWriter<float>;
template class ArrayWriter<double>;

}  // namespace mvnsim::io
