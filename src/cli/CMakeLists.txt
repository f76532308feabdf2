add_executable(glovebox main.cpp)
target_link_libraries(glovebox PRIVATE glovebox_gateway CLI11::CLI11)
