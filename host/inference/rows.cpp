#include "host/inference/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/runtime/arguments.hpp"
#include "host/runtime/eigen.hpp"
#include "kernels/backend.hpp"
#include "kernels/cpu/interrupt.hpp"

namespace mvnsim {
namespace {

Index chunk_rows(Index dim, Device device) {
  return floor_power_of_two(device.backend().chunk_bytes() / (dim * Index{sizeof(double)}));
}

/// Rows on a card, or in float32, as a source.
template <class Real>
Data::Source source_of(MatrixView<const Real> view) {
  return {view.cols(), [view, next = Index{0}](MatrixView<double> space) mutable {
            const Index count = std::min(space.rows(), view.rows() - next);
            const MatrixView<const Real> some = view.rows(next, next + count);
            if (some.device().is_cpu() && some.is_contiguous()) {
              std::copy_n(some.data(), some.size(), space.data());
            } else {
              std::copy_n(to_host(some).data(), some.size(), space.data());
            }
            next += count;
            return count;
          }};
}

Data::Source source_of(const Data::Source& source) { return {source.dim, std::cref(source.read)}; }

Data::Source as_source(const Data& data) {
  return std::visit([](const auto& rows) { return source_of(rows); }, data.rows);
}

const MatrixView<const double>* usable_view(const Data& data) {
  const auto* view = std::get_if<MatrixView<const double>>(&data.rows);
  return view != nullptr && view->device().is_cpu() ? view : nullptr;
}

}  // namespace

Index dim_of(const Data& data) {
  const Index dim = std::visit(
      [](const auto& rows) {
        if constexpr (requires { rows.dim; }) {
          return rows.dim;
        } else {
          require_valid("the data", rows);
          return rows.cols();
        }
      },
      data.rows);
  if (dim < 1 || dim > max_dim) {
    throw InvalidArgument(fmt::format("the data must have from 1 to {} columns, not {}", max_dim, dim));
  }
  if (!data.labels.empty() && std::ssize(data.labels) != dim) {
    throw InvalidArgument(fmt::format("there are {} labels for {} columns", data.labels.size(), dim));
  }
  return dim;
}

std::string label_of(const Labels& labels, Index j, const char* noun) {
  return j < std::ssize(labels) ? labels[j] : fmt::format("{} {} (counting from 1)", noun, j + 1);
}

std::string cell_text(const Labels& labels, Index row, Index column, double value) {
  return column >= std::ssize(labels)
             ? fmt::format("column {} has {} in row {} (counting from 1)", column + 1, value, row + 1)
             : fmt::format("{} has {} in data row {} (counting from 1)", labels[column], value, row + 1);
}

void for_each_chunk(const Data& data, const std::function<void(MatrixView<const double>, Index)>& use) {
  const Index dim = dim_of(data);
  const Index step = chunk_rows(dim, data.device);
  if (const auto* view = usable_view(data)) {
    for (Index first = 0; first < view->rows(); first += step) {
      cpu::poll_interrupt();
      use(view->rows(first, std::min(first + step, view->rows())), first);
    }
    return;
  }
  const Data::Source source = as_source(data);
  Matrix<double> space(step, dim);
  for (Index first = 0, count = step; count == step; first += count) {
    cpu::poll_interrupt();
    count = source.read(space.view());
    if (count > 0) use(space.rows(0, count), first);
  }
}

HeldRows hold_rows(const Data::Source& source, Index most) {
  const Index step = std::max<Index>((Index{1} << 17) / source.dim, 1);
  HeldRows held;
  Index rows = 0;
  for (bool more = true; more && rows < most;) {
    cpu::poll_interrupt();
    const Index wanted = std::min(step, most - rows);
    held.storage.resize((rows + wanted) * source.dim);
    const Index count = source.read({held.storage.data() + rows * source.dim, wanted, source.dim});
    rows += count;
    more = count == wanted;
  }
  held.view = {held.storage.data(), rows, source.dim};
  return held;
}

HeldRows hold_rows(const Data& data) {
  dim_of(data);
  if (const auto* view = usable_view(data)) return {*view};
  const Data::Source source = as_source(data);
  const auto rows = known_rows(data);
  if (!rows) return hold_rows(source, std::numeric_limits<Index>::max());
  HeldRows held;
  held.storage.reserve(*rows * source.dim);
  for_each_chunk(data, [&](MatrixView<const double> chunk, Index /*first*/) {
    held.storage.insert(held.storage.end(), chunk.data(), chunk.data() + chunk.size());
  });
  held.view = {held.storage.data(), *rows, source.dim};
  return held;
}

Data::Source resumed(MatrixView<const double> ahead, const Data::Source& rest) {
  return {rest.dim, [first = source_of(ahead), &rest](MatrixView<double> space) {
            const Index count = first.read(space);
            return count < space.rows() ? count + rest.read(space.rows(count, space.rows())) : count;
          }};
}

Data chosen_columns(const Data& data, const std::vector<Index>& columns) {
  const Index count = std::ssize(columns);
  bool is_all = count == dim_of(data);
  for (Index j = 0; j < count; ++j) is_all = is_all && columns[j] == j;
  if (is_all) return data;
  const auto read = [all = as_source(data), columns](MatrixView<double> space) {
    Index filled = 0;
    for (bool more = true; more && filled < space.rows();) {
      const Index wanted = std::min(chunk_rows(all.dim, Device::cpu()), space.rows() - filled);
      const HeldRows held = hold_rows(all, wanted);
      for (Index i = 0; i < held.view.rows(); ++i, ++filled) {
        for (Index j = 0; j < space.cols(); ++j) space(filled, j) = held.view(i, columns[j]);
      }
      more = held.view.rows() == wanted;
    }
    return filled;
  };
  Data some({count, read}, data.device);
  for (const Index j : columns) some.labels.push_back(label_of(data.labels, j));
  return some;
}

std::optional<Index> known_rows(const Data& data) {
  if (const auto* view = std::get_if<MatrixView<const double>>(&data.rows)) return view->rows();
  if (const auto* view = std::get_if<MatrixView<const float>>(&data.rows)) return view->rows();
  return std::nullopt;
}

HeldRows complete_rows(MatrixView<const double> rows, const Labels& labels, Index first,
                       const std::function<void(Index)>& use_incomplete) {
  const Index p = rows.cols();
  HeldRows kept{rows};
  // A finite sum shows that every value is finite, at the speed of the memory.
  if (rows.is_contiguous() && std::isfinite(as_eigen(rows).sum())) return kept;
  const auto keep = [&](Index i) {
    for (Index j = 0; j < p; ++j) kept.storage.push_back(rows(i, j));
  };
  bool any_incomplete = false;
  for (Index i = 0; i < rows.rows(); ++i) {
    bool finite = true;
    for (Index j = 0; j < p; ++j) finite &= std::isfinite(rows(i, j));
    if (finite) {
      if (any_incomplete) keep(i);
      continue;
    }
    for (Index j = 0; j < p; ++j) {
      if (std::isinf(rows(i, j))) throw InvalidArgument(cell_text(labels, first + i, j, rows(i, j)));
    }
    for (Index before = 0; before < i && !any_incomplete; ++before) keep(before);
    any_incomplete = true;
    if (use_incomplete) use_incomplete(i);
  }
  if (any_incomplete) kept.view = {kept.storage.data(), std::ssize(kept.storage) / p, p};
  return kept;
}

}  // namespace mvnsim
