#include "host/runtime/cuda_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "mvnsim/error.hpp"

namespace mvnsim {
namespace {

std::string installed_module() {
  // The module's libraries take a second to load, which a machine with no driver is spared.
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    throw DeviceUnavailable("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  }
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&version), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename("libmvnsim_cuda.so");
  if (!std::filesystem::exists(path)) {
    throw DeviceUnavailable(
        fmt::format("this build has no CUDA module ({}); install the CUDA toolkit and build again", path.string()));
  }
  return path;
}

const CudaModule* load(std::string path) {
  if (const char* named = std::getenv("MVNSIM_CUDA_MODULE"); path.empty() && named != nullptr) path = named;
  path = path.empty() ? installed_module() : std::filesystem::absolute(path).string();

  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw DeviceUnavailable(fmt::format("the CUDA module cannot be loaded: {}", dlerror()));
  const auto* module = static_cast<const CudaModule*>(dlsym(handle, "mvnsim_cuda_module"));
  if (module == nullptr || module->interface != CudaModule::current_interface) {
    throw DeviceUnavailable(fmt::format("{} is not a CUDA module for mvnsim {}", path, version()));
  }
  return module;
}

}  // namespace

int cuda_device_count(const std::string& module) { return load(module)->device_count(); }

const Backend& open_cuda_device(const std::string& module, int ordinal) {
  // Never destroyed: CUDA may have shut down by the time static destructors run.
  static auto* const opened = new std::map<std::pair<const CudaModule*, int>, std::unique_ptr<Backend>>;
  static std::mutex mutex;

  const CudaModule& loaded = *load(module);
  const std::scoped_lock lock(mutex);
  auto& backend = (*opened)[{&loaded, ordinal}];
  if (!backend) {
    const int count = loaded.device_count();
    if (ordinal < 0 || ordinal >= count) {
      throw DeviceUnavailable(fmt::format("there is no cuda:{}; the last card here is cuda:{}", ordinal, count - 1));
    }
    backend = loaded.open(ordinal);
  }
  return *backend;
}

}  // namespace mvnsim
