find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(coverset ${sources})
target_compile_definitions(coverset PRIVATE COVERSET_VERSION="${PROJECT_VERSION}")
target_link_libraries(coverset PRIVATE
  coverset::images coverset::report CLI11::CLI11 fmt::fmt indicators::indicators nlohmann_json::nlohmann_json
  PkgConfig::deflate)

configure_file(coverset-export.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/coverset-export @ONLY)
