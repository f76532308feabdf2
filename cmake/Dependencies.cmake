set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto SSL)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(date REQUIRED)
find_package(utf8cpp REQUIRED)
if(NOT TARGET utf8cpp) # version 4 renamed it
  add_library(utf8cpp ALIAS utf8cpp::utf8cpp)
endif()
find_path(CPP_JWT_HEADERS jwt/jwt.hpp REQUIRED)
find_path(VALIJSON_HEADERS valijson/validator.hpp REQUIRED)
# Debian ships no CMake file for these two.
find_library(LIBCSV csv REQUIRED)
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
add_library(prometheus_core INTERFACE)
target_link_libraries(prometheus_core INTERFACE "${PROMETHEUS_CORE}")
# Linked statically, so that the agent loads no more libraries. Abseil's CMake file offers only shared ones.
add_library(abseil INTERFACE)
foreach(name time time_zone civil_time strings strings_internal int128 raw_logging_internal throw_delegate)
  find_library(ABSEIL_${name} libabsl_${name}.a REQUIRED)
  target_link_libraries(abseil INTERFACE "${ABSEIL_${name}}")
endforeach()
find_library(ABSEIL_string_view libabsl_string_view.a) # a part of strings in Debian 12
if(ABSEIL_string_view)
  target_link_libraries(abseil INTERFACE "${ABSEIL_string_view}")
endif()
find_package(PkgConfig REQUIRED)
# SHA-256 for the agent, which loads no TLS library.
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares)
pkg_check_modules(oath REQUIRED IMPORTED_TARGET liboath)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
# Its -pthread would keep the precompiled header from being used.
set_property(TARGET PkgConfig::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

# What every part compiles with. Asio and Beast themselves are compiled once, in src/base.
add_library(glovebox_common INTERFACE)
target_include_directories(glovebox_common INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(glovebox_common INTERFACE BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED
                           BOOST_BEAST_SEPARATE_COMPILATION GLOVEBOX_VERSION="${PROJECT_VERSION}")
target_link_libraries(glovebox_common INTERFACE Boost::headers nlohmann_json::nlohmann_json spdlog::spdlog
                      Threads::Threads)
