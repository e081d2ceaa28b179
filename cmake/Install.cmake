# Installs the library, its headers, the modules and the command, with a relocatable CMake package.

include(CMakePackageConfigHelpers)

install(TARGETS mvnsim EXPORT mvnsim)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/mvnsim TYPE INCLUDE)
if(MVNSIM_HAS_CUDA)
  install(TARGETS mvnsim_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET mvnsim_mpi)
  install(TARGETS mvnsim_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(MVNSIM_COMMAND)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(mvnsim_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS mvnsim_cli)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mvnsim)
install(EXPORT mvnsim NAMESPACE mvnsim:: FILE mvnsimConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(mvnsimConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mvnsimConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT mvnsim.pc @ONLY CONTENT [[
Name: mvnsim
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/../@lib_to_include@
Libs: -L${pcfiledir}/.. -lmvnsim
]])
install(FILES ${PROJECT_BINARY_DIR}/mvnsim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
