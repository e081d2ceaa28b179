#include <cstdio>
#include <new>

#include "host/c/boundary.hpp"

namespace mvnsim::c {
namespace {

/// Of a fixed size, so that reporting a lack of memory needs none.
thread_local char last_error[1024] = "";

mvnsim_status failure(mvnsim_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace

mvnsim_status current_failure() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return failure(MVNSIM_INVALID_ARGUMENT, error.what());
  } catch (const OutOfMemory& error) {
    return failure(MVNSIM_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failure(MVNSIM_OUT_OF_MEMORY, "out of host memory");
  } catch (const DeviceUnavailable& error) {
    return failure(MVNSIM_DEVICE_UNAVAILABLE, error.what());
  } catch (const DeviceError& error) {
    return failure(MVNSIM_DEVICE_ERROR, error.what());
  } catch (const CheckFailed& error) {
    return failure(MVNSIM_CHECK_FAILED, error.what());
  } catch (const std::exception& error) {
    return failure(MVNSIM_OTHER_ERROR, error.what());
  } catch (...) {
    return failure(MVNSIM_OTHER_ERROR, "an unknown error");
  }
}

}  // namespace mvnsim::c

const char* mvnsim_last_error() { return mvnsim::c::last_error; }
