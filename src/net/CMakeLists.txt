glovebox_part(net FOLDERS . USES base)

# Parts of their own, so that glovebox-agent loads none of these libraries.
glovebox_part(dns USES net LIBRARIES PkgConfig::cares)
glovebox_part(curl USES net LIBRARIES CURL::libcurl)
glovebox_part(tls USES net LIBRARIES OpenSSL::SSL)
