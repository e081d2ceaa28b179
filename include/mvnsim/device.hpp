// Where arrays live and work runs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "mvnsim/config.hpp"

namespace mvnsim {

class Backend;

/// A cudaStream_t of the caller's, or CUDA's default stream. The CPU ignores it and finishes before it returns.
struct Stream {
  void* handle = nullptr;
};

struct DeviceInfo {
  std::string id;       ///< "cpu", "cuda:N" or "cuda-emulated"
  std::string name;     ///< The processor's or card's model.
  std::string kernels;  ///< The CPU's instruction set, or the card's architecture, such as "avx2" or "sm_90".
  std::string details;  ///< For people: cores, library versions, anything switched off.
  std::size_t memory_bytes = 0;
};

struct DeviceSurvey;

/// A handle, cheap to copy, that stays valid until the program ends.
class MVNSIM_API Device {
 public:
  /// The CPU, with its widest vectors.
  Device() = default;
  static Device cpu() { return {}; }

  /// The CPU once for each instruction set that it can run, widest first. All give the same bits.
  static std::vector<Device> cpu_variants();

  /// Opens a card, or throws DeviceUnavailable with the reason. `module` is the path of the CUDA module to load; it
  /// defaults to $MVNSIM_CUDA_MODULE, or else to the one installed beside this library.
  static Device cuda(int ordinal = 0, const std::string& module = {});

  /// The number of cards, or zero. It opens none.
  static int cuda_count();

  /// The first card if there is one, or else the CPU, in which case `why_not_cuda` receives the reason.
  static Device best(std::string* why_not_cuda = nullptr);

  /// Takes "auto", "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view text, std::string* why_not_cuda = nullptr);

  /// Opens every device of this machine.
  static DeviceSurvey survey();

  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] bool is_cpu() const;
  [[nodiscard]] bool shares_memory_with(Device other) const;

  /// Waits for the work on `stream`, and throws DeviceError if any of it failed.
  void synchronize(Stream stream = {}) const;

  /// For the library's own use.
  [[nodiscard]] const Backend& backend() const;

 private:
  explicit Device(const Backend* backend) : backend_(backend) {}

  const Backend* backend_ = nullptr;
};

struct DeviceSurvey {
  std::vector<Device> devices;  ///< The CPU, then the cards.
  std::string why_not_cuda;     ///< Why there is no card, or why one could not be opened.
};

/// Sets how many threads the CPU back end uses, up to 4096. Zero restores OpenMP's default. Results do not depend on
/// it.
MVNSIM_API void set_num_threads(int count);
MVNSIM_API int num_threads();

MVNSIM_API const char* version();

}  // namespace mvnsim
