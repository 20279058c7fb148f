# coverset's libraries are shared, so that the parts that it loads later (see src/base/parts.h) call
# the same code, and see the same state, as the program that loads them.

# Has an installed target, which is in `folder` under the prefix, find them wherever that is moved.
function(coverset_find_libraries_from target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE libraries)
  cmake_path(RELATIVE_PATH libraries BASE_DIRECTORY ${folder})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries})
endfunction()

# Each of SOURCES is a folder or a file. No program that links the library needs what it USES.
function(coverset_shared name)
  cmake_parse_arguments(PARSE_ARGV 1 own "" "" "SOURCES;EXCEPT;USES")
  list(TRANSFORM own_SOURCES REPLACE "^([a-z0-9/]+)$" "\\1/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${own_SOURCES})
  list(TRANSFORM own_EXCEPT PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${own_EXCEPT})
  add_library(coverset_${name} SHARED ${sources})
  set_target_properties(coverset_${name} PROPERTIES VERSION ${PROJECT_VERSION} DEFINE_SYMBOL ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  coverset_find_libraries_from(coverset_${name} ${CMAKE_INSTALL_LIBDIR})
  foreach(library coverset_internal ${own_USES})
    target_link_libraries(coverset_${name} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
  # The first saves looking up its own functions at every start.
  target_link_options(coverset_${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
endfunction()

function(coverset_library name)
  coverset_shared(${name} ${ARGN})
  add_library(coverset::${name} ALIAS coverset_${name})
  set_target_properties(coverset_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(coverset_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(coverset_${name} PUBLIC cxx_std_20)
  install(TARGETS coverset_${name} EXPORT coverset LIBRARY COMPONENT runtime NAMELINK_COMPONENT library)
endfunction()

function(coverset_part name)
  if(NOT with_${name})
    # Or one from an earlier build would be loaded.
    file(REMOVE ${PROJECT_BINARY_DIR}/lib/libcoverset_${name}.so.${PROJECT_VERSION})
    return()
  endif()
  coverset_shared(${name} ${ARGN})
  # So that a library of the wrong version is an error when it is loaded, and not a crash later.
  target_link_options(coverset_${name} PRIVATE LINKER:-z,now)
  install(TARGETS coverset_${name} LIBRARY COMPONENT runtime NAMELINK_SKIP)
  add_dependencies(coverset_parts coverset_${name})
endfunction()

# No program links the parts, so one that loads them depends on this.
add_library(coverset_parts INTERFACE)
