// The failures that tests can plant, and the end of a program that broke a rule of the hardware.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mvnsim::emulator {

/// Set from $MVNSIM_EMULATOR_FAULT, or by mvnsim_emulator_plant(), to one of:
///   fail NAME K   the K-th call from now of that function fails; NAME may be `any`
///   wrong BYTES   every copy of that size from the device to the host has one bit wrong
///   memory BYTES  the device has only that much memory
///   mma           the tensor cores have another fragment layout than we assume
///   rounding      cuSOLVER's Cholesky factor differs in its last bits
///   absent        there is no card
///   busy          there is a second card, which another program has taken
struct Faults {
  std::string failing_function;
  long calls_until_failure = 0;
  std::size_t wrong_copy_bytes = 0;
  std::size_t memory_bytes = std::size_t{80} << 30;
  bool other_mma_layout = false;
  bool other_rounding = false;
  bool absent = false;
  bool has_busy_card = false;
};

Faults& faults();
void plant(const std::string& description);

/// Whether this call of `function` is the one that must fail.
bool planted_failure(std::string_view function);

/// Safe in a signal handler.
[[noreturn]] void fatal(const char* message);

}  // namespace mvnsim::emulator
