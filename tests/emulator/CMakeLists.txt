# The emulated device: the sources of kernels/cuda, built by the host compiler against stand-ins for NVIDIA's libraries.
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(mvnsim_emulator OBJECT faults.cpp libraries.cpp memory.cpp runtime.cpp scheduler.cpp streams.cpp)
target_link_libraries(mvnsim_emulator PUBLIC mvnsim_options Boost::context PRIVATE Eigen3::Eigen)
target_include_directories(mvnsim_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(mvnsim_emulator PUBLIC MVNSIM_EMULATED)

get_target_property(sources mvnsim_cuda SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/kernels/cuda/)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)

add_library(mvnsim_cuda_emulated MODULE ${sources})
target_link_libraries(mvnsim_cuda_emulated PRIVATE mvnsim_emulator)
# The stand-ins stay private, so that a real CUDA module in the same process cannot bind to them.
target_link_options(mvnsim_cuda_emulated PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(mvnsim_emulator_tests strictness_test.cpp ${PROJECT_SOURCE_DIR}/kernels/cuda/card.cpp
                                     ${PROJECT_SOURCE_DIR}/kernels/cuda/status.cpp)
target_link_libraries(mvnsim_emulator_tests PRIVATE mvnsim_emulator GTest::gmock_main)
add_test(NAME emulator_strictness COMMAND mvnsim_emulator_tests --gtest_brief=1)
