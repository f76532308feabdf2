add_library(glovebox_boost STATIC boost_sources.cpp)
target_link_libraries(glovebox_boost PUBLIC glovebox_common)

glovebox_part(base FOLDERS . EXCEPT boost_sources.cpp USES boost
              LIBRARIES Boost::url abseil date::date utf8cpp)
