find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED)

get_property(back_ends GLOBAL PROPERTY MVNSIM_INSTRUCTION_SETS)
list(APPEND back_ends emulated gpu)
list(JOIN back_ends "\",\"" quoted_back_ends)

add_executable(mvnsim_tests
  fuzz/table_fuzzer.cpp
  library/algebra_test.cpp
  library/c_interface_test.cpp
  library/clt_test.cpp
  library/covariance_test.cpp
  library/cpu_check_test.cpp
  library/cuda_paths_test.cpp
  library/density_test.cpp
  library/device_failures_test.cpp
  library/embedding_test.cpp
  library/family_test.cpp
  library/inference_test.cpp
  library/large_jobs_test.cpp
  library/merge_tree_test.cpp
  library/moments_test.cpp
  library/readers_test.cpp
  library/sample_test.cpp
  library/statistics_test.cpp
  library/stream_test.cpp
  library/wishart_test.cpp
  support/back_ends.cpp
  support/user_flags.cpp)
target_link_libraries(mvnsim_tests PRIVATE mvnsim_reference mvnsim_io Eigen3::Eigen OpenMP::OpenMP_CXX
                                           GTest::gmock_main rapidcheck ${CMAKE_DL_LIBS})
# The tests' own code takes far longer to optimise than to run.
target_compile_options(mvnsim_tests PRIVATE -O1)
set_source_files_properties(support/back_ends.cpp PROPERTIES COMPILE_DEFINITIONS MVNSIM_BACK_ENDS="${quoted_back_ends}")
mvnsim_precompile(mvnsim_tests <gmock/gmock.h>)
set_source_files_properties(support/user_flags.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-Ofast;-ffast-math;-ffp-contract=fast")

add_custom_target(mvnsim_modules)
add_dependencies(mvnsim_tests mvnsim_modules)
if(MVNSIM_HAS_CUDA)
  add_subdirectory(emulator)
  add_dependencies(mvnsim_modules mvnsim_cuda mvnsim_cuda_emulated)
  # For the GPU bundle, which runs its kernel and its graph on a card.
  add_executable(mvnsim_example_particles ${PROJECT_SOURCE_DIR}/docs/examples/particles.cu)
  target_link_libraries(mvnsim_example_particles PRIVATE mvnsim mvnsim_options)
  target_compile_options(mvnsim_example_particles PRIVATE --use_fast_math)
  target_sources(mvnsim_tests PRIVATE library/curand_test.cpp)
  target_include_directories(mvnsim_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

# Tests of sizes that cannot be allocated need the allocator to say so.
set(environment "ASAN_OPTIONS=allocator_may_return_null=1")
foreach(back_end IN LISTS back_ends)
  add_test(NAME library_on_${back_end} COMMAND mvnsim_tests --gtest_filter=*/${back_end})
  set_tests_properties(library_on_${back_end} PROPERTIES ENVIRONMENT ${environment}
                       SKIP_REGULAR_EXPRESSION "The back end is not available")
  if(NOT back_end MATCHES "scalar|emulated")
    set_tests_properties(library_on_${back_end} PROPERTIES RESOURCE_LOCK ten_gigabytes)
  endif()
endforeach()
add_test(NAME library COMMAND mvnsim_tests --gtest_filter=-*/*)
