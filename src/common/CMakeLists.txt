add_library(glovebox_boost STATIC net/boost_sources.cpp)
target_link_libraries(glovebox_boost PUBLIC glovebox_base)

glovebox_part(common USES boost LIBRARIES Boost::url
  SOURCES async.cpp cgroup_counters.cpp error.cpp files.cpp host_list.cpp ids.cpp intent_pattern.cpp journal.cpp
          json.cpp mcp.cpp model_stream.cpp saved_text.cpp secret_mask.cpp sse.cpp text.cpp time.cpp
          tool_definitions.cpp turn.cpp typed_text.cpp url.cpp workspace.cpp)
glovebox_embed(glovebox_common kToolDefinitions tool_definitions.json)

glovebox_part(net USES common
  SOURCES net/http.cpp net/http_exchange.cpp net/http_server.cpp net/local_client.cpp net/pipe.cpp
          net/process.cpp net/proxying.cpp net/socket.cpp net/websocket.cpp)

# Apart from net, so that glovebox-agent loads neither libcurl nor OpenSSL.
glovebox_part(curl USES net LIBRARIES CURL::libcurl
  SOURCES net/curl_client.cpp net/curl_multi.cpp)
glovebox_part(tls USES net LIBRARIES OpenSSL::SSL SOURCES net/tls.cpp)
