# The module needs only the toolkit, and links to nothing else of ours.
set(sources backend.cu card.cpp executable.cu gemm_path.cu moments.cu probes.cu row_path.cu samples.cu
            solvers.cpp status.cpp tile_path.cu)

add_library(mvnsim_cuda MODULE ${sources})
target_link_libraries(mvnsim_cuda PRIVATE mvnsim_cuda_options CUDA::cuda_driver CUDA::cublas CUDA::cusolver)
# CMake adds cuSOLVER's own dependencies, which a wheel would then carry.
target_link_options(mvnsim_cuda PRIVATE LINKER:--as-needed)
set_target_properties(mvnsim_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  # Where pip puts NVIDIA's libraries, for CUDA 13 and for CUDA 12.
  set(folders cu${CUDAToolkit_VERSION_MAJOR} cublas cusolver)
  list(TRANSFORM folders REPLACE "(.+)" "$ORIGIN/../../nvidia/\\1/lib")
  set_target_properties(mvnsim_cuda PROPERTIES INSTALL_RPATH "${folders}")
endif()
