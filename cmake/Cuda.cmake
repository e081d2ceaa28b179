# Finds the CUDA toolkit as MVNSIM_CUDA asks, and sets MVNSIM_HAS_CUDA and mvnsim_cuda_options.

set(MVNSIM_HAS_CUDA OFF)
if(MVNSIM_CUDA STREQUAL "AUTO")
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CMAKE_CUDA_COMPILER nvcc)
  endif()
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    message(STATUS "mvnsim: nvcc was not found, so only the CPU back end is built")
    return()
  endif()
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_FOUND)
    message(WARNING "mvnsim: the CUDA back end needs version 12 or later of the toolkit, so it is left out")
    return()
  endif()
elseif(NOT MVNSIM_CUDA)
  return()
endif()

# Machine code for the A100 and H100. Later cards compile the sm_90 PTX, and Turing the sm_75 PTX.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
set(MVNSIM_HAS_CUDA ON)
set(CMAKE_CUDA_STANDARD 20)  # The newest that nvcc 13.0 has.

add_library(mvnsim_cuda_options INTERFACE)
target_link_libraries(mvnsim_cuda_options INTERFACE mvnsim_options)
# As on the host, only an explicit fma is fused.
set(cuda_flags -fmad=false -lineinfo -Xcompiler=-Wall,-Wextra -Xptxas=-warn-spills)
if(MVNSIM_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings -Xptxas=-Werror)
endif()
target_compile_options(mvnsim_cuda_options INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
