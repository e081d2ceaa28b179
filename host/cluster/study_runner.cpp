#include "host/cluster/study_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "host/cluster/encoding.hpp"
#include "host/cluster/schedule.hpp"
#include "host/io/signals.hpp"
#include "mvnsim/interrupt.hpp"

namespace mvnsim::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto tick_interval = 1ms;
/// The root spends about a millisecond on a report, so a large team reports less often.
constexpr auto least_report_interval = 2s;
constexpr auto report_interval_per_rank = 100ms;
/// For the others' last reports. mpirun follows SIGTERM with SIGKILL after a second.
constexpr auto last_call = 300ms;

/// The other ranks send the root {"asks": rank}, which it answers with a deal, and {"cell": …, "part": …}.
class Runner {
 public:
  explicit Runner(const StudyRun& run) : run_(run) {
    if (!team().is_root()) return;
    std::vector<double> work;
    work.reserve(run.cells.size());
    for (const CellTask& cell : run.cells) work.push_back(cell.work);
    schedule_ = std::make_unique<Schedule>(*run.ledger, std::move(work), team().size());
  }

  void run() {
    const bool has_work = team().is_root() && !run_.ledger->is_complete();
    std::optional<io::DeferredSignals> deferred;
    if (!run_.checkpoint_path.empty()) deferred.emplace();
    try {
      for (auto deal = next_deal(); !deal.empty(); deal = next_deal()) compute(deal);
      hand_over();
      while (team().is_root() && !(run_.ledger->is_complete() && schedule_->has_dismissed_all())) wait();
    } catch (...) {
      if (deferred) salvage();
      throw;
    }
    if (has_work) save();
  }

 private:
  std::vector<Assignment> next_deal() {
    if (team().is_root()) return schedule_->next(0);
    team().send({{"asks", team().rank()}});
    while (!answer_) wait();
    std::vector<Assignment> deal;
    for (const Json& entry : *answer_) deal.push_back({entry[0], {entry[1], entry[2]}});
    answer_.reset();
    return deal;
  }

  void compute(const std::vector<Assignment>& deal) {
    const InterruptCheck check([&] { tick(); });
    work_done_ = 0;
    for (const Assignment& assignment : deal) {
      if (!worker_ || assignment.cell != current_.cell) {
        hand_over();
        worker_.reset();
        worker_ = run_.cells[assignment.cell].open([this](double part) {
          if (schedule_) run_.progress(schedule_->fraction_done(work_done_ + part * schedule_->work_of(current_)));
          tick();
        });
      }
      current_ = assignment;
      worker_->compute(assignment.replicates);
      if (schedule_) work_done_ += schedule_->work_of(assignment);
    }
  }

  void wait() {
    team().idle();
    read_messages();
    tick();
  }

  void tick() {
    const auto now = Clock::now();
    if (now < next_tick_) return;
    if (const int signal = io::DeferredSignals::pending()) {
      throw io::Stopped(signal, fmt::format("{} holds the work so far, and the same command goes on from there",
                                            run_.checkpoint_path));
    }
    read_messages();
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
    if (team().is_root()) return run_.ledger->add(current_.cell, worker_->take());
    team().send({{"cell", current_.cell}, {"part", encode(worker_->take())}});
  }

  void read_messages() {
    while (auto message = team().receive()) {
      if (!team().is_root()) {
        answer_ = std::move(message);
      } else if (message->contains("asks")) {
        const int rank = message->at("asks");
        Json deal = Json::array();
        for (const auto& [cell, range] : schedule_->next(rank)) deal.push_back({cell, range.begin, range.end});
        team().send(std::move(deal), rank);
      } else {
        const Index cell = message->at("cell");
        run_.ledger->add(cell, decode_part(message->at("part"), run_.ledger->design(cell)));
      }
    }
  }

  void salvage() {
    hand_over();
    for (const auto end = Clock::now() + last_call; team().is_root() && team().size() > 1 && Clock::now() < end;) {
      try {
        team().idle();
        read_messages();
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
  std::unique_ptr<Schedule> schedule_;  ///< On the root.
  std::optional<Json> answer_;
  Assignment current_{};
  double work_done_ = 0;  ///< Of the current deal.
  std::optional<CltWorker> worker_;
  Clock::time_point next_tick_;
  Clock::time_point last_report_ = Clock::now();
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace

void complete(const StudyRun& run) { Runner(run).run(); }

}  // namespace mvnsim::cluster
