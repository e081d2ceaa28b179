#include "tests/emulator/faults.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

namespace mvnsim::emulator {
namespace {

Faults parse(const std::string& description) {
  Faults parsed;
  std::istringstream words(description);
  std::string kind;
  if (!(words >> kind)) return parsed;
  if (kind == "fail") {
    words >> parsed.failing_function >> parsed.calls_until_failure;
  } else if (kind == "wrong") {
    words >> parsed.wrong_copy_bytes;
  } else if (kind == "memory") {
    words >> parsed.memory_bytes;
  } else if (kind == "mma") {
    parsed.other_mma_layout = true;
  } else if (kind == "rounding") {
    parsed.other_rounding = true;
  } else if (kind == "busy") {
    parsed.has_busy_card = true;
  } else if (kind == "absent") {
    parsed.absent = true;
  } else {
    words.setstate(std::ios::failbit);
  }
  if (!words) fatal("the description of a fault is not understood");
  return parsed;
}

}  // namespace

Faults& faults() {
  static Faults planted = [] {
    const char* const description = std::getenv("MVNSIM_EMULATOR_FAULT");
    return parse(description != nullptr ? description : "");
  }();
  return planted;
}

void plant(const std::string& description) { faults() = parse(description); }

bool planted_failure(std::string_view function) {
  Faults& planted = faults();
  return (planted.failing_function == "any" || planted.failing_function == function) &&
         --planted.calls_until_failure == 0;
}

void fatal(const char* message) {
  for (const char* part : {"emulated device: ", message, "\n"}) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  std::abort();
}

}  // namespace mvnsim::emulator
