// Short-lived memory on a device, which neither allocates nor waits on a card.
#pragma once

#include "kernels/backend.hpp"

namespace mvnsim {

/// A contiguous matrix for the work that is queued on one stream while this object lives.
class Workspace {
 public:
  Workspace(Index rows, Index cols, Device device, Stream stream)
      : view_(static_cast<double*>(device.backend().allocate_scratch(larger(rows * cols, 1) * sizeof(double), stream)),
              rows, cols, device),
        stream_(stream) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { view_.device().backend().release_scratch(view_.data(), stream_); }

  [[nodiscard]] MatrixView<double> view() const { return view_; }

 private:
  MatrixView<double> view_;
  Stream stream_;
};

}  // namespace mvnsim
