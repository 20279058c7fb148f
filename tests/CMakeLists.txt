find_package(GTest REQUIRED)

# The other arguments are folders, named as in src/.
function(coverset_tests name library)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name}_tests PRIVATE COVERSET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_tests PRIVATE
    ${library} coverset_internal Eigen3::Eigen GTest::gmock GTest::gtest_main)
endfunction()

coverset_tests(core coverset::core
  helpers base data grouping kernels solvers conformal decide monitor evaluation fitting store studies)
# The example is built against an installed coverset by `make test-packages`. Here it is linted.
add_executable(example_sets ${PROJECT_SOURCE_DIR}/examples/sets.cpp)
target_link_libraries(example_sets PRIVATE coverset::core)

if(COVERSET_CORE_ONLY)
  return()
endif()
coverset_tests(data coverset::workflow encoders workflow real_data)

add_library(odd_machine MODULE odd_machine.cpp)
set_target_properties(odd_machine PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(odd_machine PRIVATE ${CMAKE_DL_LIBS})
add_custom_target(tests DEPENDS core_tests data_tests odd_machine)

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(fuzz ${sources})
target_include_directories(fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(fuzz PRIVATE COVERSET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz PRIVATE coverset_serve coverset_internal PkgConfig::zip)
