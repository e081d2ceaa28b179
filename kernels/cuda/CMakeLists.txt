# The module needs only the toolkit, and links to nothing else of ours.
set(sources backend.cu card.cpp cholesky.cpp executable.cu gemm_path.cu moments.cu probes.cu row_path.cu samples.cu
            status.cpp tile_path.cu)

add_library(mvnsim_cuda MODULE ${sources})
target_link_libraries(mvnsim_cuda PRIVATE mvnsim_cuda_options CUDA::cuda_driver CUDA::cublas CUDA::cusolver)
set_target_properties(mvnsim_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
