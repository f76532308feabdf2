glovebox_part(shell USES net LIBRARIES PkgConfig::nettle SOURCES command.cpp limits.cpp mirror.cpp)
