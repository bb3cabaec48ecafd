cmake_minimum_required(VERSION 3.16)
project(dungeon C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

find_package(Maquette REQUIRED)

add_executable(dungeon_c dungeon.c)
target_link_libraries(dungeon_c Maquette::static)

add_executable(dungeon_cpp dungeon.cpp)
target_link_libraries(dungeon_cpp Maquette::shared)

enable_testing()
add_test(NAME c COMMAND dungeon_c "${CMAKE_SOURCE_DIR}" c.save)
add_test(NAME cpp COMMAND dungeon_cpp "${CMAKE_SOURCE_DIR}" cpp.save)
