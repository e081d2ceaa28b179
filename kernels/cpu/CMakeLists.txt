target_sources(mvnsim PRIVATE backend.cpp cholesky.cpp eigen.cpp executable.cpp factor.cpp memory.cpp)

# Builds vector/ for one instruction set. `hwy_targets` are the Highway targets that the flags may select.
function(add_instruction_set name hwy_targets)
  set(target mvnsim_${name})
  add_library(${target} OBJECT vector/instruction_set.cpp vector/lane_kernels.cpp)
  target_link_libraries(${target} PRIVATE mvnsim_options hwy::hwy)
  target_compile_definitions(${target} PRIVATE MVNSIM_ISA=${name} MVNSIM_ISA_NAME="${name}")
  if(hwy_targets)
    target_compile_definitions(${target} PRIVATE "MVNSIM_HWY_TARGETS=${hwy_targets}" HWY_COMPILE_ONLY_STATIC)
    # Here the sanitizers check only bounds. The rest takes minutes to compile, and the scalar build of this source has it.
    if(MVNSIM_SANITIZE)
      list(APPEND ARGN -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
    endif()
  endif()
  # Optimised in every build type, so that everything from outside the namespace is inlined. The source interleaves
  # independent chains of operations, and g++ is told to keep that order.
  set(keep_order -fno-tree-ter -fno-tree-reassoc -fno-schedule-insns2)
  target_compile_options(${target} PRIVATE -O3 "$<$<CXX_COMPILER_ID:GNU>:${keep_order}>" ${ARGN})
  target_sources(mvnsim PRIVATE $<TARGET_OBJECTS:${target}>)
  set_property(GLOBAL APPEND PROPERTY MVNSIM_INSTRUCTION_SETS ${name})
endfunction()

add_instruction_set(scalar "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Without AES and CLMUL, Highway silently falls back to SSSE3.
  add_instruction_set(avx2 HWY_AVX2 -march=x86-64-v3 -maes -mpclmul)
  add_instruction_set(avx512 HWY_AVX3 -march=x86-64-v4 -maes -mpclmul)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_instruction_set(neon HWY_NEON -march=armv8-a+crypto)
endif()

# Highway is only headers, until a sanitizer turns its assertions on.
if(MVNSIM_SANITIZE)
  target_link_libraries(mvnsim PRIVATE $<LINK_ONLY:hwy::hwy>)
endif()
