# Most of a file's compile time goes on templates that its neighbours use too, so a folder is
# compiled as one file. The private names in a folder must therefore differ from each other.
foreach(target coverset_core coverset_report coverset_formats coverset_images coverset_workflow coverset_serve
    coverset_tables coverset_h5 coverset_dicom coverset_vips coverset_onnx coverset _native core_tests data_tests fuzz)
  if(NOT TARGET ${target})
    continue()
  endif()
  if(COVERSET_QUICK_BUILD)
    target_compile_definitions(${target} PRIVATE HWY_COMPILE_ONLY_STATIC)
    target_compile_options(${target} PRIVATE -O0 -pipe)
  endif()
  # The other targets run too little in the tests to repay it.
  if(COVERSET_SANITIZE AND target MATCHES "^(coverset_(core|images)|core_tests)$")
    target_compile_options(${target} PRIVATE -O1)
  endif()
  # Only in this build, since clang-tidy reads the other's commands and cannot use GCC's headers.
  if(COVERSET_SANITIZE AND target MATCHES "^(coverset_(core|formats|images)|core_tests)$")
    target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <random>
      <ranges> <fmt/format.h> $<$<STREQUAL:${target},core_tests>:<gmock/gmock.h$<ANGLE-R>>)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COVERSET_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    # Highway includes a kernel's file again for each instruction set.
    if(COVERSET_QUICK_BUILD OR NOT source MATCHES "/(src/kernels/.*|images/blend|vit/(attention|product|rows))\\.cpp$")
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
    endif()
  endforeach()
endforeach()
