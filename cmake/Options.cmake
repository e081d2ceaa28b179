# The settings that all our targets share, as the private interface target mvnsim_options.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# The library looks for its CUDA module in its own folder.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Parsing these takes about as long as compiling a typical file.
function(mvnsim_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <functional> <memory> <optional> <span> <string>
                                              <variant> <vector> ${ARGN})
endfunction()

add_library(mvnsim_options INTERFACE)
target_include_directories(mvnsim_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# A multiply and an add are fused only where the source says so; anything else would make bits depend on the compiler.
set(cxx_flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor)
# Inside a project that has no build type, the library would otherwise be many times slower.
list(APPEND cxx_flags $<$<CONFIG:>:-O2>)
if(MVNSIM_WERROR)
  list(APPEND cxx_flags -Werror)
endif()
if(MVNSIM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND cxx_flags ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(mvnsim_options INTERFACE ${sanitizers})
endif()
target_compile_options(mvnsim_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
