#include "host/io/npy_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

#include "host/io/npy_header.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::io {
namespace {

constexpr Index max_columns = Index{1} << 20;
constexpr Index buffer_bytes = Index{1} << 20;

/// Calls visit(T{}) with the type of the file's values.
template <class Visit>
void visit_type(const NpyHeader& header, Visit visit) {
  const auto is = [&]<class T>(T value) {
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    if (header.kind == kind && header.item_bytes == sizeof(T)) visit(value);
  };
  std::apply([&](auto... values) { (is(values), ...); },
             std::tuple<double, float, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                        std::uint16_t, std::uint32_t, std::uint64_t>());
}

class NpyTable final : public Table {
 public:
  NpyTable(InputFile file, const TableOptions& options)
      : Table(std::move(file)), header_(read_npy_header(file_)), start_(file_.position()) {
    const std::vector<Index>& shape = header_.shape;
    const Index side = options.matrix_side;
    const bool has_matrices =
        side > 0 && shape.size() >= 2 && shape.size() <= 3 && shape.back() == side && shape.rbegin()[1] == side;
    if (has_matrices) {
      rows_ = shape.size() == 3 ? shape[0] : 1;
      cols_ = side * side;
    } else if (side > 0 && shape.size() > 2) {
      throw InvalidArgument(
          fmt::format("{} has the shape ({}), and not (n, {}, {})", name(), fmt::join(shape, ", "), side, side));
    } else if (shape.size() == 2) {
      rows_ = shape[0];
      cols_ = shape[1];
    } else if (shape.size() == 1) {
      (shape[0] > 0 && shape[0] == options.row_length ? cols_ : rows_) = shape[0];
    }
    if (!has_matrices && (shape.size() > 2 || cols_ < 1 || cols_ > max_columns)) {
      throw InvalidArgument(fmt::format("{} has the shape ({}); a table has one or two axes, and from 1 to {} columns",
                                        name(), fmt::join(shape, ", "), max_columns));
    }
    columns_.assign(cols_, {"", true});
  }

  [[nodiscard]] double epsilon() const override {
    return header_.kind == 'f' && header_.item_bytes == 4 ? std::numeric_limits<float>::epsilon()
                                                          : std::numeric_limits<double>::epsilon();
  }
  [[nodiscard]] std::optional<Index> rows() const override { return rows_; }
  [[nodiscard]] std::optional<double> fraction_read() const override {
    return static_cast<double>(next_row_) / static_cast<double>(std::max<Index>(rows_, 1));
  }

  Index read(const std::vector<Index>& chosen, MatrixView<double> out) override { return read_rows(chosen, out); }
  Index read(const std::vector<Index>& chosen, MatrixView<float> out) override { return read_rows(chosen, out); }

 private:
  template <class T>
  void read_values(Index first, Index count, T* to) {
    file_.seek(start_ + first * sizeof(T));
    if (file_.read(to, count * sizeof(T)) != count * sizeof(T)) {
      throw InvalidArgument(fmt::format("{} ends before the last of its {} rows", name(), rows_));
    }
    if (!header_.big_endian) return;
    auto* const bytes = reinterpret_cast<unsigned char*>(to);
    for (Index i = 0; i < count; ++i) std::reverse(bytes + i * sizeof(T), bytes + (i + 1) * sizeof(T));
  }

  template <class T, class Real>
  void read_converted(const std::vector<Index>& chosen, MatrixView<Real> out) {
    const Index run = header_.fortran_order ? 1 : cols_;
    const Index step = std::clamp<Index>(buffer_bytes / (run * Index{sizeof(T)}), 1, out.rows());
    std::vector<T> buffer(step * run);
    for (Index first = 0; first < out.rows(); first += step) {
      const Index count = std::min(step, out.rows() - first);
      if (header_.fortran_order) {
        for (Index j = 0; j < out.cols(); ++j) {
          read_values(chosen[j] * rows_ + next_row_ + first, count, buffer.data());
          for (Index i = 0; i < count; ++i) out(first + i, j) = static_cast<Real>(buffer[i]);
        }
      } else {
        read_values((next_row_ + first) * cols_, count * cols_, buffer.data());
        for (Index i = 0; i < count; ++i) {
          for (Index j = 0; j < out.cols(); ++j) out(first + i, j) = static_cast<Real>(buffer[i * cols_ + chosen[j]]);
        }
      }
    }
  }

  template <class Real>
  Index read_rows(const std::vector<Index>& chosen, MatrixView<Real> out) {
    out = out.rows(0, std::min(out.rows(), rows_ - next_row_));
    if (out.rows() == 0) return 0;
    if (header_.kind == 'f' && header_.item_bytes == sizeof(Real) && !header_.fortran_order &&
        chosen == data_columns()) {
      read_values(next_row_ * cols_, out.size(), out.data());
    } else {
      visit_type(header_, [&]<class T>(T) { read_converted<T>(chosen, out); });
    }
    next_row_ += out.rows();
    return out.rows();
  }

  NpyHeader header_;
  std::uint64_t start_;
  Index rows_ = 1;
  Index cols_ = 1;
  Index next_row_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_npy_table(InputFile file, const TableOptions& options) {
  return std::make_unique<NpyTable>(std::move(file), options);
}

}  // namespace mvnsim::io
