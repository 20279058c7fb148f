file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(coverset ${sources})
target_compile_definitions(coverset PRIVATE COVERSET_VERSION="${PROJECT_VERSION}")
target_link_libraries(coverset PRIVATE coverset_serve CLI11::CLI11 fmt::fmt)
install(TARGETS coverset COMPONENT command)

foreach(helper coverset-download coverset-export)
  configure_file(${helper}.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${helper} @ONLY)
endforeach()
