#include "host/cluster/study_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "host/cluster/encoding.hpp"
#include "host/io/signals.hpp"
#include "mvnsim/interrupt.hpp"

namespace mvnsim::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto tick_interval = 5ms;
/// The root spends about half a millisecond on a report, so a large team reports less often.
constexpr auto least_report_interval = 2s;
constexpr auto report_interval_per_rank = 100ms;
/// For the others' last reports. mpirun follows SIGTERM with SIGKILL after a second.
constexpr auto last_call = 300ms;

/// Ranks take equal shares of the gaps laid end to end, and take turns at the odd replicates.
std::vector<Range> share_of(const Json& gaps, Index cell) {
  Index total = 0;
  for (const Json& gap : gaps) total += gap[1].get<Index>() - gap[0].get<Index>();
  const Range share = Range{0, total}.part((team().rank() + cell) % team().size(), team().size());
  std::vector<Range> ranges;
  Index before = 0;
  for (const Json& pair : gaps) {
    const Range gap{pair[0], pair[1]};
    const Range mine{gap.begin + std::max<Index>(share.begin - before, 0),
                     gap.begin + std::min(share.end - before, gap.size())};
    if (mine.size() > 0) ranges.push_back(mine);
    before += gap.size();
  }
  return ranges;
}

class Runner {
 public:
  explicit Runner(const StudyRun& run) : run_(run) {
    Json gaps = Json::array();
    for (Index cell = 0; team().is_root() && cell < run.ledger->cells(); ++cell) {
      Json& list = gaps.emplace_back(Json::array());
      for (const Range gap : run.ledger->missing(cell)) list.push_back({gap.begin, gap.end});
    }
    for (const Json& list : team().from_root(std::move(gaps))) shares_.push_back(share_of(list, std::ssize(shares_)));
  }

  void run() {
    if (team().is_root() && run_.ledger->is_complete()) return;
    std::optional<io::DeferredSignals> deferred;
    if (!run_.checkpoint_path.empty()) deferred.emplace();
    try {
      compute();
      while (team().is_root() && !run_.ledger->is_complete()) {
        team().idle();
        tick();
      }
    } catch (...) {
      if (deferred) salvage();
      throw;
    }
    save();
  }

 private:
  void compute() {
    const auto work_of = [&](Index cell, Range range) { return run_.cells[cell].work * static_cast<double>(range.size()); };
    double total = 0;
    for (Index cell = 0; cell < std::ssize(shares_); ++cell) {
      for (const Range range : shares_[cell]) total += work_of(cell, range);
    }
    double done = 0;
    double current = 0;
    const InterruptCheck check([&] { tick(); });
    for (cell_ = 0; cell_ < std::ssize(shares_); ++cell_) {
      if (shares_[cell_].empty()) continue;
      worker_ = run_.cells[cell_].open([&](double part) {
        run_.progress((done + part * current) / total);
        tick();
      });
      for (const Range range : shares_[cell_]) {
        current = work_of(cell_, range);
        worker_->compute(range);
        done += current;
      }
      hand_over();
      worker_.reset();
    }
  }

  void tick() {
    const auto now = Clock::now();
    if (now < next_tick_) return;
    if (const int signal = io::DeferredSignals::pending()) {
      throw io::Stopped(signal, fmt::format("{} holds the work so far, and the same command goes on from there",
                                            run_.checkpoint_path));
    }
    take_in_reports();
    const bool is_due = team().is_root() ? run_.checkpoint != nullptr && run_.checkpoint->is_due()
                                         : !run_.checkpoint_path.empty() && now >= next_report();
    if (is_due) {
      hand_over();
      save();
    }
    next_tick_ = now + tick_interval;
  }

  [[nodiscard]] Clock::time_point next_report() const {
    return last_report_ + std::max<Clock::duration>(least_report_interval, team().size() * report_interval_per_rank);
  }

  void hand_over() {
    if (!worker_) return;
    last_report_ = Clock::now();
    if (team().is_root()) return run_.ledger->add(cell_, worker_->take());
    team().send(Json::array({cell_, encode(worker_->take())}));
  }

  void take_in_reports() {
    while (const auto report = team().receive()) {
      const Index cell = report->at(0);
      run_.ledger->add(cell, decode_part(report->at(1), run_.ledger->design(cell)));
    }
  }

  void salvage() {
    hand_over();
    for (const auto end = Clock::now() + last_call; team().is_root() && team().size() > 1 && Clock::now() < end;) {
      try {
        team().idle();
        take_in_reports();
      } catch (const RankFailure&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
      }
    }
    save();
  }

  void save() {
    if (!team().is_root()) return;
    const auto now = Clock::now();
    run_.ledger->header.seconds += std::chrono::duration<double>(now - std::exchange(last_save_, now)).count();
    if (run_.checkpoint != nullptr) run_.checkpoint->save(*run_.ledger);
  }

  const StudyRun& run_;
  std::vector<std::vector<Range>> shares_;
  Index cell_ = 0;
  std::optional<CltWorker> worker_;
  Clock::time_point next_tick_;
  Clock::time_point last_report_ = Clock::now();
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace

void complete(const StudyRun& run) { Runner(run).run(); }

}  // namespace mvnsim::cluster
