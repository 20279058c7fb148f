find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.4 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_compile_definitions(_native PRIVATE COVERSET_VERSION="${PROJECT_VERSION}")
coverset_front_end(_native coverset)
target_link_libraries(_native PRIVATE coverset::workflow fmt::fmt)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

if(COVERSET_DEVELOPER)
  # nanobind's own sources are not ours to lint.
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # Beside the Python source, so that the checkout can be imported as it is.
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/coverset)
else()
  install(TARGETS _native DESTINATION coverset COMPONENT python)
endif()
