// The figures are drawn by the Python package, which this command hands over to.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "host/cli/commands.hpp"
#include "host/cli/setup.hpp"

namespace mvnsim::cli {
namespace {

// With -c, Python would import from the current folder first.
constexpr const char* script = R"(import sys
sys.path[:] = [folder for folder in sys.path if folder]
try:
    from mvnsim._plot_command import main
except ImportError as error:
    sys.exit(f"mvnsim: plot needs the Python package, but {sys.executable} says: {error}.\n"
             "        Install it with the extra `plot`, or set MVNSIM_PYTHON to an interpreter that has it.")
sys.exit(main(*sys.argv[1:]))
)";

}  // namespace

void run_plot(const Options& options) {
  refuse_overwriting(options);
  const char* const named = std::getenv("MVNSIM_PYTHON");  // NOLINT(concurrency-mt-unsafe)
  const char* const python = named != nullptr && *named != '\0' ? named : "python3";
  execlp(python, python, "-c", script, options.data.c_str(), options.output.c_str(), options.variables.c_str(),
         nullptr);
  throw Error(fmt::format("plot needs Python, but cannot run {}: {}; MVNSIM_PYTHON names another interpreter", python,
                          std::strerror(errno)));
}

}  // namespace mvnsim::cli
