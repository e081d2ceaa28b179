#include "host/cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace mvnsim::cli {
namespace {

bool bar_is_shown = false;
bool silent = false;

std::string duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void erase_bar() {
  if (bar_is_shown) std::fputs("\r\033[K", stderr);
  bar_is_shown = false;
}

void silence() { silent = true; }
bool is_silent() { return silent; }

void note(const std::string& text) {
  if (!silent) complain(text);
}

void complain(const std::string& text) {
  erase_bar();
  std::fputs(fmt::format("mvnsim: {}\n", text).c_str(), stderr);
}

Progress::Progress(bool wanted) : enabled_(wanted && !silent && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() { erase_bar(); }

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::show(std::optional<double> fraction) {
  if (!enabled_ || seconds() < next_update_) return;
  next_update_ = seconds() + 0.1;
  std::string line = duration(seconds());
  if (fraction && *fraction > 0) {
    constexpr int width = 30;
    const double done = std::min(*fraction, 1.0);
    line = fmt::format("[{:<{}}] {:3.0f}%  {} left", std::string(static_cast<int>(done * width), '#'), width,
                       100 * done, duration(seconds() * (1 - done) / done));
  }
  std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
  bar_is_shown = true;
}

}  // namespace mvnsim::cli
