#include <algorithm>
#include <regex>

#include "gateway/requests/schema_patterns.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/net/host_list.hpp"
#include "glovebox/protocol/blob_batch.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "glovebox/protocol/secret_mask.hpp"
#include "target.hpp"

namespace glovebox::fuzz {
namespace {

void check_json(std::string_view input) {
  const Json value = parse_json(input);
  const std::string text = to_text(value);
  require(text.find('\n') == std::string::npos, "JSON is written on one line");
  require(unless_refused([&] { return parse_json(text) == value; }).value_or(false), "JSON reads back");
}

void check_text(std::string_view input) {
  const bool is_utf8 = !find_invalid_utf8(input);
  const bool survives = parse_own_json(to_text(std::string(input))) == std::string(input);
  require(is_utf8 == survives, "the JSON library agrees on what UTF-8 is");
  require(!is_utf8 || !find_invalid_utf8(clip(input, input.size() / 2)), "a cut falls between characters");
  require(parse_own_json(quote(input)).is_string(), "quoted text is one string");
  require(parse_count(input).value_or(0) >= 0 && parse_amount(input).value_or(0) >= 0,
          "no count is negative");
}

void check_sse(std::string_view input) {
  std::vector<SseMessage> bytewise;
  SseDecoder decoder;
  for (const char& byte : input) std::ranges::move(decoder.feed({&byte, 1}), std::back_inserter(bytewise));
  require(SseDecoder().feed(input) == bytewise, "it does not matter where a stream is split");
}

void check_model_stream(std::string_view input) {
  ModelStream whole;
  const std::string text = whole.feed(input);
  ModelStream bytewise;
  std::string pieces;
  for (const char& byte : input) pieces += bytewise.feed({&byte, 1});
  require(pieces == text && bytewise.reply().content == whole.reply().content,
          "it does not matter where a reply is split");
}

void check_url(std::string_view input) {
  require(percent_decode(percent_encode(input)) == input, "escapes read back");
  unless_refused([&] { return percent_decode(input); });
  unless_refused([&] { return split_url(input); });
  const std::string url = normalize_url(input);
  require(url.starts_with("http://") || url.starts_with("https://"), "only http and https open");
  require(unless_refused([&] { return normalize_url(url); }) == url, "a normal URL stays as it is");
}

void check_host_port(std::string_view input) {
  const HostPort server = parse_host_port(input, 80);
  require(unless_refused([&] { return parse_host_port(server.text(), 1); }) == server, "a server reads back");
}

void check_host_list(std::string_view input) {
  const HostList list({std::string(input)});
  const IpAddress loopback = IpAddress::parse("127.0.0.1").value_or(IpAddress());
  const HostPort server{"127.0.0.1", 80};
  require(!input.starts_with('*') || !list.matches(server, loopback), "* matches no private address");
  require(!list.matches(server, loopback) || list.may_match(server), "what matches is looked up");
}

void check_time(std::string_view input) {
  const auto time = parse_rfc3339(input);
  if (!time) throw invalid_request("no time");
  require(parse_rfc3339(to_rfc3339(*time)) == time, "a time reads back");
}

// The first line is the secret, and the rest the text around it.
void check_secret_mask(std::string_view input) {
  const std::string value = "k" + std::string(trim(input.substr(0, input.find('\n')))) + "q7";
  const std::string around(input.substr(std::min(input.size(), input.find('\n'))));
  SecretMask mask;
  mask.add("S", value);
  for (const std::string& spelling : {value, percent_encode(value)}) {
    const std::string masked = mask.in_text(std::string(around).append(spelling).append(around));
    // A value that holds the placeholder can appear again when a part of it is replaced.
    const bool is_gone =
        masked.find(spelling) == std::string::npos || value.find("{{S}}") != std::string::npos;
    require(is_gone, "a secret is masked wherever it stands");
  }
}

void check_blob_batch(std::string_view input) {
  const std::vector<std::string> pieces = door::parse_batch(input);
  require(pieces.size() <= door::kMaxBatchPieces, "a batch is bounded");
  require(door::parse_batch(door::encode_batch(pieces)) == pieces, "a batch reads back");
}

void check_schema_pattern(std::string_view input) {
  const std::string pattern(input.substr(0, 100));
  const std::string_view mistake = gateway::SchemaPatterns().add(pattern);
  if (mistake.find("too large") != std::string_view::npos) throw invalid_request("too large");
  try {
    std::ignore = std::regex(pattern);
  } catch (const std::regex_error& problem) {
    require(!mistake.empty() || problem.code() == std::regex_constants::error_space,
            "a bad pattern is refused");
    throw invalid_request("no pattern");
  }
  require(mistake.empty(), "a good pattern is taken");
}

}  // namespace

std::vector<Target> common_targets() {
  const std::string reply =
      R"(data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Hi"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"b"}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"}}

data: {"type":"message_stop"}

)";
  return {{"json", {R"({"a":[1,-2.5e3,true,null],"b":"\u00e9\ud83d\ude00"})"}, check_json},
          {"text", {"Zoë 😀 \"x\"", "12.5"}, check_text},
          {"sse", {"\xEF\xBB\xBF: hi\r\nevent: a\r\ndata: 1\rdata:2\n\n"}, check_sse},
          {"model_stream", {reply}, check_model_stream},
          {"url", {"example.com/a%20b?c#d", "HTTP://u:p@[::1]:80/é", "localhost:3000"}, check_url},
          {"host_port", {"Example.com.:8080", "[::1]:80", "::ffff:1.2.3.4"}, check_host_port},
          {"host_list", {"*:80", "127.0.0.0/8:80", "[fd00::]/8", "a.example"}, check_host_list},
          {"time", {"2030-01-31T12:00:00.5+02:00", "1970-01-01T00:00:00Z"}, check_time},
          {"blob_batch", {"3:a:10:12:hello, world"}, check_blob_batch},
          {"schema_pattern", {R"(^(?:[\w\]-]{1,3}?|\d{2}[[:alpha:]])+(\cA)\1{2,}$)"}, check_schema_pattern},
          {"secret_mask", {"a b&%41\"\n<b>ka</b> kk %25 {{S}} …"}, check_secret_mask}};
}

}  // namespace glovebox::fuzz
