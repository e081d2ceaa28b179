// The start and the end of the command, alone or as one of several ranks.
#include <CLI/CLI.hpp>
#include <exception>
#include <new>

#include "host/cli/grammar.hpp"
#include "host/cli/terminal.hpp"
#include "host/cluster/launcher.hpp"
#include "host/cluster/team.hpp"
#include "host/io/signals.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/error.hpp"

namespace mvnsim::cli {
namespace {

using cluster::team;

enum ExitStatus { done = 0, other_failure = 1, bad_input = 2, check_failed = 3, signalled = 128 };

void agree_on(const cluster::Json& options) {
  team().agree("the ranks of a job need the same options (MVNSIM_MPI=off runs each by itself)", options);
}

void run(int argc, char** argv) {
  Options options;
  CLI::App app("Monte Carlo for the multivariate normal, on a GPU or the CPU.", "mvnsim");
  app.set_version_flag("--version", std::string("mvnsim ") + version());
  app.require_subcommand(0, 1);
  define_simulation_commands(app, options);
  define_analysis_commands(app, options);
  define_device_commands(app, options);
  app.footer(
      "`mvnsim COMMAND --help` gives a command's options. Under mpirun, ranks share sample, wishart, clt and study.\n"
      "Exit status: 0 done, 2 bad input or usage, 3 the CPU check disagreed, 1 anything else.");
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    agree_on({{"the command", "--help"}});
    if (!is_silent()) app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw InvalidArgument(std::string(error.what()) + "; see `mvnsim " + command + "--help`");
  }
  team().disband();
}

int fail(const char* message, int status) {
  team().fail(message, status, team().size() > 1 ? complain : note);
  // A launcher ends all at the first rank that fails, which must be the one that has said why.
  return is_silent() ? done : status;
}

}  // namespace

bool begin_command(const CLI::App& command, const Options& options) {
  const std::string& name = command.get_name();
  cluster::Json given{{"the command", name}};
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() == 0) continue;
    // An empty value is usually a shell variable that was never set.
    if (option->results().front().empty()) throw CLI::ValidationError(option->get_name(), "it is empty");
    given[option->get_name()] = CLI::detail::join(option->results(), " ");
  }
  for (const char* own : {"--device", "--threads"}) given.erase(own);
  agree_on(given);
  const bool is_shared = name == "sample" || name == "clt" || (name == "wishart" && options.data.empty()) ||
                         (name == "study" && options.dump.empty());
  if (!is_shared) team().disband();
  return is_shared || !is_silent();
}

}  // namespace mvnsim::cli

int main(int argc, char** argv) {
  using namespace mvnsim;  // NOLINT(google-build-using-namespace)
  try {
    if (cluster::announced_rank() > 0) cli::silence();
    cluster::team().start();
    cli::run(argc, argv);
    return cli::done;
  } catch (const InvalidArgument& error) {
    return cli::fail(error.what(), cli::bad_input);
  } catch (const CheckFailed& error) {
    return cli::fail(error.what(), cli::check_failed);
  } catch (const cluster::RankFailure& error) {
    return cli::fail(error.what(), error.status);
  } catch (const io::Stopped& stop) {
    const int status = cli::fail(stop.what(), cli::signalled + stop.signal);
    stop.raise();
    return status;
  } catch (const std::bad_alloc&) {
    return cli::fail("out of memory", cli::other_failure);
  } catch (const std::exception& error) {
    return cli::fail(error.what(), cli::other_failure);
  }
}
