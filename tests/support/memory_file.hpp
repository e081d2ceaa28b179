// Bytes in memory, as a file that the readers can open.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/table.hpp"

namespace mvnsim::test {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : descriptor_(memfd_create("table", 0)) {
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) throw std::runtime_error("no memory file");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

  /// The values of the data columns, row after row.
  [[nodiscard]] std::vector<double> values(const io::TableOptions& options = {}) const {
    const auto table = io::open_table(path(), options);
    const std::vector<Index> columns = table->data_columns();
    Matrix<double> space(7, std::ssize(columns));
    std::vector<double> all;
    for (Index count = space.rows(); count == space.rows();) {
      count = table->read(columns, space.view());
      all.insert(all.end(), space.data(), space.data() + count * space.cols());
    }
    return all;
  }

 private:
  int descriptor_;
};

}  // namespace mvnsim::test
