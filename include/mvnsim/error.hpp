// Everything that the library throws.
#pragma once

#include <stdexcept>

#include "mvnsim/config.hpp"

namespace mvnsim {

class MVNSIM_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input is wrong; nothing was written.
class MVNSIM_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A matrix has a clearly negative eigenvalue. nearest_covariance() repairs it.
class MVNSIM_API NotPositiveSemidefinite : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The device cannot be opened: its driver, card, module or a library is missing.
class MVNSIM_API DeviceUnavailable : public Error {
 public:
  using Error::Error;
};

/// A device failed in use.
class MVNSIM_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// An array or a workspace does not fit. The device can still be used.
class MVNSIM_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The CPU does not confirm a device's result.
class MVNSIM_API CheckFailed : public Error {
 public:
  using Error::Error;
};

}  // namespace mvnsim
