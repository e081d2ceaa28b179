cmake_minimum_required(VERSION 4.4)
project(mvnsim VERSION 0.1.0 DESCRIPTION "A GPU Monte Carlo engine for the multivariate normal" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "mvnsim needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

set(MVNSIM_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for whenever nvcc is found")
set(MVNSIM_MPI AUTO CACHE STRING "Let the command run under mpirun: ON, OFF, or AUTO for whenever MPI is found")
option(MVNSIM_COMMAND "Build the mvnsim command" ${PROJECT_IS_TOP_LEVEL})
option(MVNSIM_INSTALL "Add the rules that install mvnsim" ${PROJECT_IS_TOP_LEVEL})
option(MVNSIM_PYTHON "Build the Python package" OFF)
option(MVNSIM_TESTS "Build the tests and the emulated device" OFF)
option(MVNSIM_BENCHMARKS "Build the benchmarks" OFF)
option(MVNSIM_WERROR "Treat warnings, and register spills in CUDA kernels, as errors" OFF)
option(MVNSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Options.cmake)
include(cmake/Cuda.cmake)

add_library(mvnsim SHARED)
add_library(mvnsim::mvnsim ALIAS mvnsim)
# nvcc compiles the public headers too, and stops at C++20.
target_compile_features(mvnsim PUBLIC cxx_std_20)
target_include_directories(mvnsim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(mvnsim PRIVATE $<BUILD_INTERFACE:mvnsim_options> OpenMP::OpenMP_CXX Eigen3::Eigen fmt::fmt
                                     Boost::headers ${CMAKE_DL_LIBS})
# Eigen's results depend on its threads and on the cache sizes that it detects, so both are pinned.
target_compile_definitions(mvnsim PRIVATE MVNSIM_VERSION="${PROJECT_VERSION}" EIGEN_DONT_PARALLELIZE EIGEN_NO_CPUID
                           EIGEN_DEFAULT_L1_CACHE_SIZE=32768 EIGEN_DEFAULT_L2_CACHE_SIZE=524288
                           EIGEN_DEFAULT_L3_CACHE_SIZE=8388608)
mvnsim_precompile(mvnsim <Eigen/Core> <fmt/format.h> <mutex>)
target_link_options(mvnsim PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(mvnsim PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
# A wheel cannot hold the links of a versioned library.
if(NOT SKBUILD)
  set_target_properties(mvnsim PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

add_subdirectory(kernels/cpu)
if(MVNSIM_HAS_CUDA)
  add_subdirectory(kernels/cuda)
endif()
add_subdirectory(host)
if(MVNSIM_INSTALL)
  include(cmake/Install.cmake)
endif()

if(MVNSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MVNSIM_BENCHMARKS)
  add_subdirectory(bench)
endif()
