cmake_minimum_required(VERSION 4.4)
project(relugd_example C)
find_package(relugd REQUIRED)

add_executable(train train.c)
target_link_libraries(train PRIVATE relugd::relugd)

add_executable(train-static train.c)
target_link_libraries(train-static PRIVATE relugd::relugd_static)

add_executable(own-data own_data.c)
target_link_libraries(own-data PRIVATE relugd::relugd)
