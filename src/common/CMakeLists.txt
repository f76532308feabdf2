add_library(glovebox_boost STATIC net/boost_sources.cpp)
target_link_libraries(glovebox_boost PUBLIC glovebox_base)

glovebox_part(common USES boost
  SOURCES async.cpp error.cpp files.cpp ids.cpp json.cpp mcp.cpp text.cpp time.cpp url.cpp)

glovebox_part(net USES common
  SOURCES net/process.cpp net/socket.cpp)
