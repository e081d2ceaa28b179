// Compiled once for each instruction set, with MVNSIM_ISA as its namespace. Whatever it uses from outside that
// namespace must be inlined, or the linker could hand these instructions to a processor that lacks them; a test checks.
#include "kernels/cpu/vector/affine.hpp"
#include "kernels/cpu/vector/draws.hpp"
#include "kernels/cpu/vector/large_items.hpp"
#include "kernels/cpu/vector/moments.hpp"
#include "kernels/cpu/vector/probes.hpp"
#include "kernels/cpu/vector/quadratic_form.hpp"
#include "kernels/cpu/vector/samples.hpp"
#include "kernels/cpu/vector/small_items.hpp"

namespace mvnsim::cpu::MVNSIM_ISA {

template <class T>
constexpr TileKernels<T> tile_kernels{group_rows<T>,    draws<T>,       quadratic_form<T>, affine<T>,
                                      block_moments<T>, small_items<T>, large_step<T>,     probe_multiply<T>};

extern const LaneKernels lane_kernels;

constinit const InstructionSet instruction_set{
    MVNSIM_ISA_NAME, unit_rows, tile_kernels<float>, tile_kernels<double>, &lane_kernels, variates, sums,
    probe_write,     probe_read};

}  // namespace mvnsim::cpu::MVNSIM_ISA
