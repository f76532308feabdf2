#include "glovebox/protocol/shell_messages.hpp"

#include "record_codec.hpp"

namespace glovebox::door::shell {

std::string to_string(Limit limit) {
  return codec::write(limit);
}

std::string encode_order(Order order) {
  return to_text(codec::write_tagged(std::move(order), "type"));
}

std::string encode_reply(Reply reply) {
  return to_text(codec::write(std::move(reply)));
}

std::string encode_script_message(ScriptMessage message) {
  return to_text(codec::write_tagged(std::move(message), "type"));
}

ScriptMessage parse_script_message(std::string_view text) {
  return codec::read_tagged<ScriptMessage>(parse_json(text), "type");
}

Order parse_order(std::string_view text) {
  return codec::read_tagged<Order>(parse_json(text), "type");
}

Reply parse_reply(std::string_view text) {
  return codec::read_value<Reply>(parse_json(text), "form");
}

}  // namespace glovebox::door::shell
