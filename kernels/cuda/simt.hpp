// All that our kernels use of the CUDA language. The emulated device supplies the same names, and so runs the same
// kernels: they must not spell threadIdx, __shared__ or <<<>>> themselves.
//
// A kernel is a struct of arguments with a const operator()() and a constant max_threads.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "mvnsim/config.hpp"

namespace mvnsim::cuda {

inline constexpr int warp_size = 32;

/// N adjacent values that move in one instruction, from or to an address aligned to their total size.
template <class T, int N>
struct alignas(N * sizeof(T)) Packet {
  T values[N];
};

/// The values in the widest packet.
template <class T>
inline constexpr int packet_width = 16 / sizeof(T);

}  // namespace mvnsim::cuda

#ifdef MVNSIM_EMULATED
#include "tests/emulator/simt.hpp"
#elif defined(__CUDACC__)

#define MVNSIM_DEVICE __device__ __forceinline__
#define MVNSIM_UNROLL_BY_8 _Pragma("unroll 8")

namespace mvnsim::cuda {

MVNSIM_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
MVNSIM_DEVICE int block_size() { return static_cast<int>(blockDim.x); }
MVNSIM_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
MVNSIM_DEVICE int grid_size() { return static_cast<int>(gridDim.x); }

MVNSIM_DEVICE void sync_block() { __syncthreads(); }
MVNSIM_DEVICE void sync_warp() { __syncwarp(); }

template <class T>
MVNSIM_DEVICE T shuffle_xor(T value, int lane_mask) {
  return __shfl_xor_sync(0xFFFFFFFFU, value, lane_mask);
}

template <class Integer>
MVNSIM_DEVICE void atomic_add(Integer* to, Integer amount) {
  atomicAdd(to, amount);
}

template <class T>
MVNSIM_DEVICE T* shared_memory() {
  extern __shared__ __align__(16) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
}

template <int N, class T>
MVNSIM_DEVICE Packet<T, N> load_packet(const T* from) {
  return *reinterpret_cast<const Packet<T, N>*>(from);
}

template <int N, class T>
MVNSIM_DEVICE void store_packet(T* to, const Packet<T, N>& packet) {
  *reinterpret_cast<Packet<T, N>*>(to) = packet;
}

/// The same for two values in global memory. It is spelt out because the compiler would merge it with a neighbouring
/// branch's single stores.
MVNSIM_DEVICE void store_global_pair(double* to, const Packet<double, 2>& packet) {
  asm volatile("st.global.v2.f64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(to)), "d"(packet.values[0]),
               "d"(packet.values[1]));
}

MVNSIM_DEVICE void store_global_pair(float* to, const Packet<float, 2>& packet) {
  asm volatile("st.global.v2.f32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(to)), "f"(packet.values[0]),
               "f"(packet.values[1]));
}

/// C += A·B on the FP64 tensor cores, for a 16 by 8 A and an 8 by 8 B, by the whole warp. With g = lane / 4 and
/// t = lane % 4, a[i] is A(g + 8(i % 2), t + 4(i / 2)), b[i] is B(t + 4i, g), and c[i] is C(g + 8(i / 2), 2t + i % 2).
/// Code for a card without them leaves C as it is, which the check at start-up notices.
MVNSIM_DEVICE void mma_16x8x8([[maybe_unused]] double (&c)[4], [[maybe_unused]] const double (&a)[4],
                              [[maybe_unused]] const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(c[2 * (i % 2)]), "+d"(c[2 * (i % 2) + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

// Asking for only one resident block stops ptxas from spilling registers to make room for more.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::max_threads, 1) run(const __grid_constant__ Kernel kernel) {
  kernel();
}

/// The kernel as cudaLaunchKernel knows it. Its one argument is the struct.
template <class Kernel>
const void* entry_point() {
  return reinterpret_cast<const void*>(&run<Kernel>);
}

}  // namespace mvnsim::cuda

#endif
