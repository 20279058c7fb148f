# coverset's libraries are shared, so that the parts that it loads later (see src/base/parts.h) call
# the same code, and see the same state, as the program that loads them.

# No program links the parts, so this has them built with any that may load them.
add_library(coverset_parts INTERFACE)

# `folder` is under the prefix.
function(coverset_path_to_libraries folder result)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${folder} OUTPUT_VARIABLE path)
  set(${result} ${path} PARENT_SCOPE)
endfunction()

# The build folder is laid out as the prefix is, so one search path serves for both.
coverset_path_to_libraries(${CMAKE_INSTALL_BINDIR} from_command)
cmake_path(SET built_libraries NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_command})

# Has a target that is installed in `folder` find the libraries, wherever the prefix is moved.
function(coverset_search_from target folder)
  coverset_path_to_libraries(${folder} path)
  # CMake would pad a path for the build with empty entries, which stand for the current folder.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${path})
endfunction()

# For the command and the Python module.
function(coverset_front_end target folder)
  coverset_search_from(${target} ${folder})
  if(COVERSET_DEVELOPER)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${built_libraries})
  endif()
  # OpenBLAS looks up thousands of its own symbols at each start, in every library before it.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed ${BLAS_LIBRARIES} LINKER:--as-needed)
  target_link_libraries(${target} PRIVATE BLAS::BLAS)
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
    COVERSET_OWN ON LIBRARY_OUTPUT_DIRECTORY ${built_libraries})
  coverset_search_from(coverset_${name} ${CMAKE_INSTALL_LIBDIR})
  foreach(library coverset_internal ${own_USES})
    target_link_libraries(coverset_${name} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
  # The first two shorten the start: no search for its own functions, and no unused library.
  target_link_options(coverset_${name} PRIVATE LINKER:-Bsymbolic-functions,--as-needed,--no-undefined)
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
    file(REMOVE ${built_libraries}/libcoverset_${name}.so.${PROJECT_VERSION})
    return()
  endif()
  coverset_shared(${name} ${ARGN})
  # So that a library of the wrong version is an error when it is loaded, and not a crash later.
  target_link_options(coverset_${name} PRIVATE LINKER:-z,now)
  install(TARGETS coverset_${name} LIBRARY COMPONENT runtime NAMELINK_SKIP)
  add_dependencies(coverset_parts coverset_${name})
endfunction()
