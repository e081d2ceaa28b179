#include "host/cluster/launcher.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <strings.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "mvnsim/device.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::cluster {
namespace {

struct Announcement {
  int rank = 0;
  int size = 1;
};

const char* variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

int number_in(const char* name, int otherwise) {
  const std::string_view text = variable(name);
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

/// By Open MPI, by MPICH and its kin or `srun --mpi=pmi2`, and by `srun --mpi=pmix`.
Announcement announcement() {
  if (strcasecmp(variable("MVNSIM_MPI"), "off") == 0) return {};
  for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}}) {
    if (number_in(rank, -1) >= 0) return {number_in(rank, 0), number_in(size, 1)};
  }
  return {};
}

}  // namespace

int announced_rank() { return announcement().rank; }

std::unique_ptr<Transport> connect() {
  const int size = announcement().size;
  if (size < 2) return nullptr;
  const auto refuse = [&](std::string_view reason) {
    return Error(
        fmt::format("this is one of {} ranks, but {}.\n"
                    "        Build mvnsim with the launcher's MPI, or divide a study with --shard.",
                    size, reason));
  };
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&version), &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename("libmvnsim_mpi.so");
  // MPI's own plug-ins look for its symbols globally.
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (handle == nullptr) throw refuse(fmt::format("the MPI module cannot be loaded: {}", dlerror()));
  const auto* module = static_cast<const MpiModule*>(dlsym(handle, "mvnsim_mpi_module"));
  if (module == nullptr || module->interface != MpiModule::current_interface) {
    throw refuse(fmt::format("{} is not an MPI module for mvnsim {}", path.string(), version()));
  }
  std::unique_ptr<Transport> transport = module->open();
  if (transport->size() != size) throw refuse(fmt::format("the MPI in this build sees {}", transport->size()));
  return transport;
}

}  // namespace mvnsim::cluster
