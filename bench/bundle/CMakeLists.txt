# The top of the bundle's copy of the source, which builds only the CUDA module. It must build with whatever an
# offline node has.
cmake_minimum_required(VERSION 3.26...4.4)
project(mvnsim_cuda_module LANGUAGES CXX)

set(MVNSIM_CUDA ON)
include(cmake/Options.cmake)
include(cmake/Cuda.cmake)
add_subdirectory(kernels/cuda)
