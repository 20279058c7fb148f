set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED GLOBAL)
find_package(Eigen3 REQUIRED NO_MODULE GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(hwy REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(TBB REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_path(CBLAS_INCLUDE_DIR cblas.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# What the private headers need. Tests that reach inside the library link this too.
add_library(coverset_internal INTERFACE)
target_include_directories(coverset_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(coverset_internal SYSTEM INTERFACE
  ${CBLAS_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(coverset_internal INTERFACE
  fmt::fmt hwy::hwy nlohmann_json::nlohmann_json TBB::tbb Threads::Threads)
# The kernels use nothing that the disabled targets add to SSE2, SSE4, AVX2 and AVX-512.
target_compile_definitions(coverset_internal INTERFACE XXH_INLINE_ALL
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")

function(coverset_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(coverset_${name} STATIC ${sources})
  add_library(coverset::${name} ALIAS coverset_${name})
  target_include_directories(coverset_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(coverset_${name} PUBLIC cxx_std_20)
  target_link_libraries(coverset_${name} PRIVATE coverset_internal)
endfunction()

coverset_library(core data kernels scores solvers experts conformal evaluate compare)
target_link_libraries(coverset_core PRIVATE BLAS::BLAS Eigen3::Eigen PkgConfig::utf8proc PkgConfig::zip)
if(COVERSET_CORE_ONLY)
  return()
endif()

coverset_library(report report)
target_link_libraries(coverset_report PUBLIC coverset::core)

find_package(Arrow REQUIRED GLOBAL)
find_package(Parquet REQUIRED GLOBAL)
find_package(HighFive REQUIRED GLOBAL)
coverset_library(formats tables formats)
target_link_libraries(coverset_formats
  PUBLIC coverset::core PRIVATE Arrow::arrow_shared Parquet::parquet_shared HighFive::HighFive)
# HighFive would print a warning for each conversion between number types.
target_compile_definitions(coverset_formats PRIVATE HIGHFIVE_LOG_LEVEL=40)

find_package(onnxruntime REQUIRED GLOBAL)
pkg_check_modules(vips REQUIRED IMPORTED_TARGET GLOBAL vips-cpp)
find_package(DCMTK REQUIRED CONFIG GLOBAL)
coverset_library(images images)
target_link_libraries(coverset_images
  PUBLIC coverset::formats PRIVATE onnxruntime::onnxruntime PkgConfig::vips
  DCMTK::dcmimage DCMTK::dcmjpeg DCMTK::dcmjpls)
