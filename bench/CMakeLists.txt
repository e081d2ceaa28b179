find_package(benchmark REQUIRED)
add_executable(mvnsim_benchmarks operations.cpp)
target_link_libraries(mvnsim_benchmarks PRIVATE mvnsim_reference benchmark::benchmark)

# peers/mkl.cpp is built by compare.py, against the MKL in its own Python environment.

add_custom_target(mvnsim_peers)
if(MVNSIM_HAS_CUDA)
  add_dependencies(mvnsim_peers mvnsim_peer_curand)
  add_executable(mvnsim_peer_curand peers/curand_cublas.cpp)
  target_link_libraries(mvnsim_peer_curand PRIVATE mvnsim_options CUDA::cudart_static CUDA::cublas CUDA::curand)
endif()
if(TARGET mvnsim_emulator)
  add_dependencies(mvnsim_peers mvnsim_peer_curand_emulated)
  add_executable(mvnsim_peer_curand_emulated peers/curand_cublas.cpp ../tests/emulator/peer_libraries.cpp)
  target_link_libraries(mvnsim_peer_curand_emulated PRIVATE mvnsim_emulator)
endif()

add_executable(mvnsim_stream_quality stream_quality.cpp)
target_link_libraries(mvnsim_stream_quality PRIVATE mvnsim mvnsim_options Boost::headers fmt::fmt OpenMP::OpenMP_CXX)
