#include "host/cluster/team.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include "host/cluster/identity.hpp"
#include "host/cluster/launcher.hpp"

namespace mvnsim::cluster {
namespace {

using namespace std::chrono_literals;

int share_of_processors(Transport& transport) {
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<int> users(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] = CPU_ISSET(cpu, &mine) ? 1 : 0;
  transport.sum_over_node(users);
  double share = 1e-9;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) share += CPU_ISSET(cpu, &mine) ? 1.0 / users[cpu] : 0;
  return std::max(static_cast<int>(share), 1);
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace

Team& team() {
  static Team only;
  return only;
}

void Team::start() {
  transport_ = connect();
  if (transport_) processors_ = share_of_processors(*transport_);
}

void Team::disband() {
  gather({}, [](const Json&, int) {});
  if (transport_) transport_->finish();
  transport_.reset();
}

Json Team::from_root(Json value) {
  if (!transport_) return value;
  Bytes bytes = is_root() ? Json::to_cbor(value) : Bytes();
  transport_->broadcast(bytes, [&] { idle(); });
  return is_root() ? std::move(value) : Json::from_cbor(bytes);
}

void Team::gather(Json mine, const std::function<void(const Json&, int)>& use) {
  // The first round keeps these values apart from any earlier messages, and the last from any later ones.
  from_root({});
  if (!is_root()) send(Json::array({std::move(mine), rank()}));
  for (int left = size() - 1; is_root() && left > 0;) {
    if (const auto message = receive()) {
      use(message->at(0), message->at(1));
      --left;
    } else {
      idle();
    }
  }
  from_root({});
}

Index Team::sum(Index mine) {
  gather(mine, [&](const Json& theirs, int) { mine += theirs.get<Index>(); });
  return mine;
}

void Team::agree(const std::string& complaint, const Json& mine) {
  gather(mine, [&](const Json& theirs, int rank) {
    if (const auto difference = first_difference(theirs, mine)) {
      throw InvalidArgument(fmt::format("{}: rank {} has {} as rank 0 has", complaint, rank, *difference));
    }
  });
}

void Team::send(Json message, int to) { transport_->send(Json::to_cbor({{"message", std::move(message)}}), to); }

std::optional<Json> Team::receive() {
  if (arrived_.empty()) exchange();
  if (arrived_.empty()) return std::nullopt;
  Json message = std::move(arrived_.front());
  arrived_.pop_front();
  return message;
}

void Team::exchange() {
  const std::optional<Bytes> bytes = transport_ ? transport_->poll() : std::nullopt;
  if (!bytes) return;
  Json envelope = Json::from_cbor(*bytes);
  if (envelope.contains("message")) {
    arrived_.push_back(std::move(envelope["message"]));
  } else if (!std::exchange(has_failed_, true)) {
    throw RankFailure(envelope["failure"], envelope["status"]);
  }
}

void Team::poll() {
  if (!transport_ || Clock::now() < next_poll_) return;
  exchange();
  next_poll_ = Clock::now() + 2ms;
}

void Team::idle() {
  exchange();
  std::this_thread::sleep_for(200us);
}

void Team::fail(const std::string& message, int status, const std::function<void(const std::string&)>& print) {
  if (is_root()) {
    print(message);
  } else {
    const std::string located = fmt::format("rank {} on {}: {}", rank(), host_name(), message);
    transport_->send(Json::to_cbor({{"failure", located}, {"status", status}}), 0);
    // The root ends the job, unless it is stuck. The lowest rank that has failed then speaks first.
    for (const auto end = Clock::now() + 60s + rank() * 100ms; Clock::now() < end;) idle();
    print(located);
  }
  if (transport_) transport_->abort(status);
}

}  // namespace mvnsim::cluster
