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
if(COVERSET_SANITIZE)
  # Only here, since clang-tidy reads the other build's commands and cannot use GCC's headers.
  set(headers <algorithm> <filesystem> <functional> <map> <ranges> <fmt/format.h>)
  target_precompile_headers(core_tests PRIVATE ${headers} <random> <gmock/gmock.h>)
endif()
if(NOT COVERSET_CORE_ONLY)
  coverset_tests(data coverset::workflow encoders workflow real_data)
  add_custom_target(tests DEPENDS core_tests data_tests)
endif()

# With the few readers of the other libraries that are coverset's own.
file(GLOB readers RELATIVE ${PROJECT_SOURCE_DIR}/src CONFIGURE_DEPENDS ../src/formats/*.cpp ../src/input/*.cpp)
list(TRANSFORM readers REPLACE "\\.cpp$" "")
list(APPEND readers formats/tables/table absent/tables absent/h5)
foreach(name architecture bytes config from_timm from_transformers positions safetensors settings weights)
  list(APPEND readers encoders/vit/${name})
endforeach()
list(APPEND readers encoders/preprocessing encoders/read_preprocessing images/fundus images/resample)
list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
add_executable(fuzz fuzz/archive.cpp fuzz/fuzz.cpp fuzz/mutator.cpp)
target_include_directories(fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(fuzz PRIVATE COVERSET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz PRIVATE coverset::core coverset_internal PkgConfig::zip)
if(COVERSET_CORE_ONLY)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_sources(fuzz PRIVATE ${readers})
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
  target_link_libraries(fuzz PRIVATE OpenSSL::Crypto PkgConfig::re2)
else()
  target_link_libraries(fuzz PRIVATE coverset::images)
endif()

# The example is built against an installed coverset by `make test-packages`. Here it is linted.
add_executable(example_sets ${PROJECT_SOURCE_DIR}/examples/sets.cpp)
target_link_libraries(example_sets PRIVATE coverset::core)
