# A project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(mvnsim_examples LANGUAGES C CXX)
include(CheckLanguage)
find_package(mvnsim REQUIRED)

function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE mvnsim::mvnsim)
endfunction()

add_example(own_study own_study.cpp)
add_example(draws_c draws.c)

check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_example(draws_fortran draws.f90)
endif()

check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # CMake 3.25 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
else()
  set_source_files_properties(particles.cu PROPERTIES LANGUAGE CXX)
endif()
add_example(particles particles.cu)
