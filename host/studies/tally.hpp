// From the outcomes of one sample size's replicates to its results, in constant memory.
#pragma once

#include <vector>

#include "host/studies/parent_model.hpp"
#include "mvnsim/clt_parts.hpp"

namespace mvnsim {

CltDesign design_of(const ParentModel& parent, Index n, const CltOptions& options, const std::vector<Shift>& shifts);

/// The histograms of CltPart::counts, in order.
std::vector<Bins> histograms_of(const CltDesign& design);

/// Takes rows of Outcomes, on any device, into the part.
void tally(CltPart& part, MatrixView<const double> outcomes, Index first_replicate,
           const std::vector<Bins>& histograms);

/// Whether the mean of some sample was NaN.
bool has_lost_means(const CltPart& part);

}  // namespace mvnsim
