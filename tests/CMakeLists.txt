find_package(GTest REQUIRED)

function(coverset_tests name library)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name}_tests PRIVATE COVERSET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_tests PRIVATE
    ${library} coverset_internal Eigen3::Eigen GTest::gmock GTest::gtest_main)
endfunction()

coverset_tests(core coverset::core)
if(COVERSET_SANITIZE)
  # Only here, since clang-tidy reads the other build's commands and cannot use GCC's headers.
  set(headers <algorithm> <filesystem> <functional> <map> <ranges> <fmt/format.h>)
  target_precompile_headers(coverset_core PRIVATE ${headers} <oneapi/tbb/enumerable_thread_specific.h>)
  target_precompile_headers(core_tests PRIVATE ${headers} <random> <gmock/gmock.h>)
endif()
if(NOT COVERSET_CORE_ONLY)
  coverset_tests(data coverset::formats)
  add_custom_target(tests DEPENDS core_tests data_tests)
endif()
