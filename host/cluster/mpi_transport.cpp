// The module libmvnsim_mpi.so.
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>

#include "host/cluster/transport.hpp"
#include "mvnsim/config.hpp"

namespace mvnsim::cluster {
namespace {

/// MPI counts in int.
constexpr std::size_t piece_bytes = std::size_t{1} << 26;

enum Tag { more_follows, last_piece };

int piece_at(const Bytes& bytes, std::size_t offset) {
  return static_cast<int>(std::min(piece_bytes, bytes.size() - offset));
}

// The analyser knows only MPI_Wait as the end of a request.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    // Open MPI would follow the command's own message with a page about MPI_Abort.
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // NOLINT(concurrency-mt-unsafe)
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_);
    MPI_Comm_rank(node_, &rank_on_node_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int rank_on_node() const override { return rank_on_node_; }

  void sum_over_node(std::vector<int>& values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT, MPI_SUM, node_);
  }

  void broadcast(Bytes& bytes, const std::function<void()>& idle) override {
    const auto share = [&](void* data, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Ibcast(data, count, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
      while (!is_complete(request)) idle();
    };
    std::uint64_t size = bytes.size();
    share(&size, sizeof size);
    bytes.resize(size);
    for (std::size_t offset = 0; offset < size; offset += piece_bytes) share(&bytes[offset], piece_at(bytes, offset));
  }

  void send(Bytes message, int to) override {
    const auto bytes = std::make_shared<const Bytes>(std::move(message));
    for (std::size_t offset = 0; offset < bytes->size(); offset += piece_bytes) {
      const Tag tag = offset + piece_bytes < bytes->size() ? more_follows : last_piece;
      MPI_Isend(&(*bytes)[offset], piece_at(*bytes, offset), MPI_BYTE, to, tag, MPI_COMM_WORLD,
                &outgoing_.emplace_back(Outgoing{bytes}).request);
    }
  }

  std::optional<Bytes> poll() override {
    while (!outgoing_.empty() && is_complete(outgoing_.front().request)) outgoing_.pop_front();
    start_receiving();
    while (!incoming_.empty() && is_complete(incoming_.front().request)) {
      const Incoming piece = std::move(incoming_.front());
      incoming_.pop_front();
      Bytes& message = begun_[piece.source];
      message.insert(message.end(), piece.bytes.begin(), piece.bytes.end());
      if (piece.is_last) return std::exchange(message, {});
    }
    return std::nullopt;
  }

  void finish() override {
    while (!outgoing_.empty()) poll();
    MPI_Finalize();
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  struct Outgoing {
    std::shared_ptr<const Bytes> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Incoming {
    Bytes bytes;
    int source;
    bool is_last;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  /// A blocking receive would wait for the sender's next poll.
  void start_receiving() {
    for (;;) {
      int found = 0;
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status;
      MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
      if (found == 0) return;
      int count = 0;
      MPI_Get_count(&status, MPI_BYTE, &count);
      Incoming& piece = incoming_.emplace_back(Incoming{Bytes(count), status.MPI_SOURCE, status.MPI_TAG == last_piece});
      MPI_Imrecv(piece.bytes.data(), count, MPI_BYTE, &message, &piece.request);
    }
  }

  int rank_ = 0;
  int size_ = 1;
  int rank_on_node_ = 0;
  MPI_Comm node_ = MPI_COMM_NULL;
  std::deque<Outgoing> outgoing_;
  std::deque<Incoming> incoming_;
  std::map<int, Bytes> begun_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

std::unique_ptr<Transport> open() { return std::make_unique<MpiTransport>(); }

}  // namespace

extern "C" MVNSIM_API const MpiModule mvnsim_mpi_module{MpiModule::current_interface, open};

}  // namespace mvnsim::cluster
