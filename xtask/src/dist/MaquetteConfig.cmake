# find_package(Maquette) gives Maquette::static and Maquette::shared. Either has maquette.h and maquette.hpp.
if(TARGET Maquette::static)
  return()
endif()
get_filename_component(_maquette "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(Maquette::static STATIC IMPORTED)
set_target_properties(Maquette::static PROPERTIES
  IMPORTED_LOCATION "${_maquette}/lib/@STATIC@"
  INTERFACE_INCLUDE_DIRECTORIES "${_maquette}/include"
  INTERFACE_LINK_LIBRARIES "@SYSTEM@")

add_library(Maquette::shared SHARED IMPORTED)
set_target_properties(Maquette::shared PROPERTIES
  IMPORTED_LOCATION "${_maquette}/lib/@SHARED@"
  IMPORTED_IMPLIB "${_maquette}/lib/@SHARED@.lib"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${_maquette}/include")
