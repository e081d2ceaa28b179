// The emulated counterpart of kernels/cuda/simt.hpp, which includes it.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <typeinfo>

#include "tests/emulator/scheduler.hpp"

#define MVNSIM_DEVICE inline
#define MVNSIM_UNROLL_BY_8

namespace mvnsim::cuda {

inline int thread_index() { return emulator::current.thread; }
inline int block_size() { return emulator::current.block_size; }
inline int block_index() { return emulator::current.block; }
inline int grid_size() { return emulator::current.grid_size; }

inline void sync_block() { emulator::wait_for_block(); }
inline void sync_warp() { emulator::exchange_in_warp(emulator::Collective::barrier, {}); }

template <class T>
T shuffle_xor(T value, int lane_mask) {
  const emulator::LaneData* lanes = emulator::exchange_in_warp(emulator::Collective::shuffle, {value});
  return static_cast<T>(lanes[(thread_index() % warp_size) ^ lane_mask][0]);
}

template <class Integer>
void atomic_add(Integer* to, Integer amount) {
  static_assert(std::is_integral_v<Integer>, "the order of floating-point atomics would change results");
  *to += amount;
}

template <class T>
T* shared_memory() {
  return static_cast<T*>(emulator::current.shared);
}

template <int N, class T>
Packet<T, N> load_packet(const T* from) {
  emulator::require_aligned(from, sizeof(Packet<T, N>));
  Packet<T, N> packet;
  std::memcpy(&packet, from, sizeof packet);
  return packet;
}

template <int N, class T>
void store_packet(T* to, const Packet<T, N>& packet) {
  emulator::require_aligned(to, sizeof packet);
  std::memcpy(to, &packet, sizeof packet);
}

template <class T>
void store_global_pair(T* to, const Packet<T, 2>& packet) {
  store_packet(to, packet);
}

using emulator::mma_16x8x8;

template <class Kernel>
const void* entry_point() {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel's arguments are copied as bytes");
  static_assert(sizeof(Kernel) <= 4096, "a kernel's arguments are limited to 4 KiB");
  static const emulator::KernelEntry entry{
      typeid(Kernel).name(), sizeof(Kernel), Kernel::max_threads,
      [](const void* kernel) noexcept { (*static_cast<const Kernel*>(kernel))(); }};
  return &entry;
}

}  // namespace mvnsim::cuda
