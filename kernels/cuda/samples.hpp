// The primitives of Backend that serve studies. The card must be current.
#pragma once

#include <span>

#include "kernels/backend.hpp"
#include "kernels/cuda/card.hpp"

namespace mvnsim::cuda {

void variates(const Card& card, const Law& law, const Segments& segments, MatrixView<double> out, Stream stream);

void sums(const Card& card, const Observations& observations, const Segments& segments, double* records,
          bool tensor_cores, Stream stream);

void count(const Card& card, MatrixView<const double> table, std::span<const Bins> histograms, std::span<Index> counts,
           Stream stream);

}  // namespace mvnsim::cuda
