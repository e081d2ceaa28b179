# The package `mvnsim`. In a wheel it is the root of the installation, so it also holds the library, its headers and the
# command. In a build tree it is put together in python/.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "mvnsim needs Python 3.11 or later with its headers. On Debian and Ubuntu, install python3-dev.")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(mvnsim_python NOMINSIZE NB_SUPPRESS_WARNINGS analysis.cpp distributions.cpp fields.cpp module.cpp
                    monte_carlo.cpp tensor.cpp)
target_link_libraries(mvnsim_python PRIVATE mvnsim mvnsim_results fmt::fmt)
set(package ${PROJECT_BINARY_DIR}/python/mvnsim)
set_target_properties(mvnsim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
install(TARGETS mvnsim_python LIBRARY DESTINATION .)

file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/mvnsim ${package}/bin/mvnsim SYMBOLIC)
# A new module changes the folder's time. CONFIGURE_DEPENDS would make every build look out of date.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS mvnsim)
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/mvnsim mvnsim/*.*)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/mvnsim/${module} ${package}/${module} SYMBOLIC)
endforeach()
