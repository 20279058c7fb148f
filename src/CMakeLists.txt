# What the private headers need. Tests that reach inside the library link this too.
add_library(coverset_internal INTERFACE)
target_include_directories(coverset_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(coverset_internal SYSTEM INTERFACE
  ${BOOST_MATH_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(coverset_internal INTERFACE fmt::fmt hwy::hwy TBB::tbb Threads::Threads nlohmann_json::nlohmann_json)
# The kernels use nothing that other targets add to these. The last is SSE2, which Highway 1.0 lacks.
target_compile_definitions(coverset_internal INTERFACE XXH_INLINE_ALL
  "HWY_DISABLED_TARGETS=(~(HWY_SCALAR|HWY_EMU128|HWY_SSE4|HWY_AVX2|HWY_AVX3|(1LL<<14)))")

# Facts that are kept as JSON, of which the exporter reads the last two too.
set(facts encoders/vit/layouts.json ../python/coverset/export/published.json
  ../python/coverset/export/heads.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${facts})
foreach(path ${facts})
  cmake_path(GET path STEM name)
  file(READ ${path} ${name}_json)
endforeach()
configure_file(encoders/vit/embedded.h.in generated/encoders/vit/embedded.h @ONLY)
target_include_directories(coverset_internal INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)

coverset_library(core
  SOURCES base arrays data grouping kernels scores solvers solvers/experts conformal decide wording monitor
    evaluation fitting store studies
  USES BLAS::BLAS Eigen3::Eigen PkgConfig::deflate PkgConfig::utf8proc PkgConfig::zip ${CMAKE_DL_LIBS})
# Some of conda's linkers cannot find what a library needs. That was checked when it was linked.
target_link_options(coverset_core INTERFACE LINKER:--allow-shlib-undefined)

coverset_library(report SOURCES report)
target_link_libraries(coverset_report PUBLIC coverset::core)
target_compile_definitions(coverset_report PRIVATE COVERSET_VERSION="${PROJECT_VERSION}")
if(COVERSET_CORE_ONLY)
  return()
endif()

coverset_library(formats SOURCES formats formats/tables/table.cpp input results results/log USES PkgConfig::re2)
target_link_libraries(coverset_formats PUBLIC coverset::core
  INTERFACE $<BUILD_INTERFACE:$<$<NOT:$<BOOL:$<TARGET_PROPERTY:COVERSET_OWN>>>:coverset_parts>>)

coverset_library(images SOURCES images encoders encoders/vit USES Eigen3::Eigen OpenSSL::Crypto PkgConfig::codecs)
target_link_libraries(coverset_images PUBLIC coverset::formats)

coverset_library(workflow SOURCES workflow)
target_link_libraries(coverset_workflow PUBLIC coverset::images coverset::report)

coverset_part(tables SOURCES formats/tables EXCEPT formats/tables/table.cpp
  USES coverset::formats Arrow::arrow_shared Parquet::parquet_shared pugixml::pugixml)
coverset_part(h5 SOURCES formats/h5 USES coverset::formats HighFive::HighFive PkgConfig::re2)
if(with_h5)
  # HighFive would print a warning for each conversion between number types.
  target_compile_definitions(coverset_h5 PRIVATE HIGHFIVE_LOG_LEVEL=40)
endif()
coverset_part(dicom SOURCES images/dicom USES coverset::images DCMTK::dcmimage DCMTK::dcmjpeg DCMTK::dcmjpls)
coverset_part(vips SOURCES images/vips images/slides USES coverset::images PkgConfig::vips PkgConfig::codecs)
coverset_part(onednn SOURCES encoders/onednn USES coverset::images DNNL::dnnl)
coverset_part(onnx SOURCES encoders/onnx USES coverset::images onnxruntime::onnxruntime)
