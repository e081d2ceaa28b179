#include "mvnsim/device.hpp"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "host/runtime/cuda_loader.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/parallel.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/interrupt.hpp"

namespace mvnsim {

std::vector<Device> Device::cpu_variants() {
  std::vector<Device> variants;
  for (const Backend* backend : cpu::backends()) variants.push_back(Device(backend));
  return variants;
}

Device Device::cuda(int ordinal, const std::string& module) { return Device(&open_cuda_device(module, ordinal)); }

int Device::cuda_count() {
  try {
    return cuda_device_count({});
  } catch (const DeviceUnavailable&) {
    return 0;
  }
}

Device Device::best(std::string* why_not_cuda) {
  try {
    return cuda();
  } catch (const DeviceUnavailable& reason) {
    if (why_not_cuda != nullptr) *why_not_cuda = reason.what();
    return cpu();
  }
}

Device Device::parse(std::string_view text, std::string* why_not_cuda) {
  if (text == "auto") return best(why_not_cuda);
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int ordinal = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + prefix.size(), end, ordinal).ptr == end && ordinal >= 0) return cuda(ordinal);
  }
  throw InvalidArgument(fmt::format("'{}' is not a device; use auto, cpu, cuda or cuda:N", text));
}

DeviceSurvey Device::survey() {
  DeviceSurvey found{{cpu()}, {}};
  int count = 1;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      count = cuda_device_count({});
      found.devices.push_back(cuda(ordinal));
    } catch (const Error& reason) {
      found.why_not_cuda = reason.what();
    }
  }
  return found;
}

const Backend& Device::backend() const { return backend_ != nullptr ? *backend_ : *cpu::backends().front(); }
const DeviceInfo& Device::info() const { return backend().info(); }
bool Device::is_cpu() const { return backend_ == nullptr || backend_->is_cpu(); }
bool Device::shares_memory_with(Device other) const {
  return backend_ == other.backend_ || (is_cpu() && other.is_cpu());
}
void Device::synchronize(Stream stream) const { backend().synchronize(stream); }

void set_num_threads(int count) {
  constexpr int most = 4096;
  if (count < 0 || count > most) {
    throw InvalidArgument(fmt::format("the number of threads must be from 0 (the default) to {}, not {}", most, count));
  }
  cpu::requested_threads = count;
}

int num_threads() { return cpu::max_threads(); }

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(cpu::interrupt_check, &check_)) {}

InterruptCheck::~InterruptCheck() { cpu::interrupt_check = outer_; }

const char* version() { return MVNSIM_VERSION; }

}  // namespace mvnsim
