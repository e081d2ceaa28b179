// Notes and progress, on standard error.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace mvnsim::cli {

/// From now on this process prints no notes, progress or results, because another speaks for it.
void silence();
bool is_silent();

void note(const std::string& text);
/// A note that even a silent process prints.
void complain(const std::string& text);

/// Makes room for other output.
void erase_bar();

/// A bar that appears only on a terminal, and only once a job has taken a moment. It is also the job's clock.
class Progress {
 public:
  explicit Progress(bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// With no fraction it shows only the time.
  void show(std::optional<double> fraction);
  [[nodiscard]] double seconds() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool enabled_;
  double next_update_ = 0.3;
};

}  // namespace mvnsim::cli
