# What the private headers need. Tests that reach inside the library link this too.
add_library(coverset_internal INTERFACE)
target_include_directories(coverset_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(coverset_internal SYSTEM INTERFACE
  ${BOOST_MATH_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
set(compiled_libraries fmt::fmt hwy::hwy TBB::tbb Threads::Threads)
target_link_libraries(coverset_internal INTERFACE ${compiled_libraries} nlohmann_json::nlohmann_json)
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

# Each of the sources is a folder or a file.
function(coverset_library name)
  list(TRANSFORM ARGN REPLACE "^([a-z0-9/]+)$" "\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(coverset_${name} STATIC ${sources})
  add_library(coverset::${name} ALIAS coverset_${name})
  set_target_properties(coverset_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(coverset_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(coverset_${name} PUBLIC cxx_std_20)
  target_link_libraries(coverset_${name} PRIVATE $<BUILD_INTERFACE:coverset_internal> ${compiled_libraries})
  install(TARGETS coverset_${name} EXPORT coverset-${name} COMPONENT library)
  install(EXPORT coverset-${name} NAMESPACE coverset:: DESTINATION ${config_folder} COMPONENT library)
endfunction()

coverset_library(core base arrays data grouping kernels scores solvers solvers/experts conformal decide wording
  monitor evaluation fitting store studies)
target_link_libraries(coverset_core PRIVATE
  BLAS::BLAS $<BUILD_INTERFACE:Eigen3::Eigen> PkgConfig::deflate PkgConfig::utf8proc PkgConfig::zip)

coverset_library(report report)
target_link_libraries(coverset_report PUBLIC coverset::core)
target_compile_definitions(coverset_report PRIVATE COVERSET_VERSION="${PROJECT_VERSION}")
if(COVERSET_CORE_ONLY)
  return()
endif()

coverset_library(formats formats formats/tables/table.cpp input results results/log)
target_link_libraries(coverset_formats PUBLIC coverset::core PRIVATE PkgConfig::re2)
if(with_TABLES)
  file(GLOB tables CONFIGURE_DEPENDS formats/tables/*.cpp)
  target_sources(coverset_formats PRIVATE ${tables})
  target_link_libraries(coverset_formats PRIVATE
    Arrow::arrow_shared Parquet::parquet_shared pugixml::pugixml)
else()
  target_sources(coverset_formats PRIVATE absent/tables.cpp)
endif()
if(with_H5)
  target_sources(coverset_formats PRIVATE formats/h5/h5_dataset.cpp formats/h5/h5_file.cpp)
  target_link_libraries(coverset_formats PRIVATE HighFive::HighFive)
  # HighFive would print a warning for each conversion between number types.
  target_compile_definitions(coverset_formats PRIVATE HIGHFIVE_LOG_LEVEL=40)
else()
  target_sources(coverset_formats PRIVATE absent/h5.cpp)
endif()

if(with_IMAGES)
  coverset_library(images images encoders encoders/vit)
  target_link_libraries(coverset_images PRIVATE OpenSSL::Crypto PkgConfig::codecs $<BUILD_INTERFACE:Eigen3::Eigen>)
  if(with_VIPS)
    file(GLOB more CONFIGURE_DEPENDS images/dicom/*.cpp images/slides/*.cpp images/vips/*.cpp)
    target_sources(coverset_images PRIVATE ${more})
    target_link_libraries(coverset_images PRIVATE
      PkgConfig::vips DCMTK::dcmimage DCMTK::dcmjpeg DCMTK::dcmjpls)
  else()
    target_sources(coverset_images PRIVATE absent/vips.cpp)
  endif()
  if(with_ONEDNN)
    target_sources(coverset_images PRIVATE encoders/onednn/onednn.cpp)
    target_link_libraries(coverset_images PRIVATE DNNL::dnnl)
  else()
    target_sources(coverset_images PRIVATE absent/onednn.cpp)
  endif()
  if(with_ONNX)
    target_sources(coverset_images PRIVATE encoders/onnx/onnx.cpp)
    target_link_libraries(coverset_images PRIVATE onnxruntime::onnxruntime)
  else()
    target_sources(coverset_images PRIVATE absent/onnx.cpp)
  endif()
else()
  coverset_library(images absent/images.cpp encoders/encoder_name.cpp images/image_options.cpp)
endif()
target_link_libraries(coverset_images PUBLIC coverset::formats)

coverset_library(workflow workflow)
target_link_libraries(coverset_workflow PUBLIC coverset::images coverset::report)

if(COVERSET_DEVELOPER)
  # So that the stand-ins are linted with everything else.
  file(GLOB stand_ins CONFIGURE_DEPENDS absent/*.cpp)
  add_library(coverset_absent OBJECT EXCLUDE_FROM_ALL ${stand_ins})
  target_link_libraries(coverset_absent PRIVATE coverset::core coverset_internal)
endif()
