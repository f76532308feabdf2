#include "glovebox/base/text.hpp"
#include "reply_writer.hpp"

// Reads a reply of the Responses API. Its echo is the list of its output items, without what the blocks have
// already: the names and arguments of calls.
namespace glovebox::gateway {
namespace {

// Any other is passed on, and is no success.
std::string stop_reason_of(const Json& response) {
  const std::string status = string_member(response, "status");
  std::string reason = string_member(member(response, "incomplete_details"), "reason");
  if (reason == "max_output_tokens") return "max_tokens";
  if (reason == "content_filter") return "refusal";
  if (!reason.empty()) return reason;
  return status == "completed" ? "end_turn" : status;
}

class ResponsesStream final : public ReplyWriter {
 public:
  using ReplyWriter::ReplyWriter;

 private:
  void take(const std::string& data) override {
    if (trim(data) == "[DONE]") return;
    const Json event = parse_json(data);
    const std::string type = string_member(event, "type");
    if (type == "response.output_text.delta") {
      add_text(string_member(event, "delta"));
    } else if (type.ends_with(".delta")) {
      hold(string_member(event, "delta").size());
    } else if (type == "response.output_item.added") {
      const bool is_message = member(member(event, "item"), "type") == "message";
      if (is_message && has_text()) add_text("\n\n");
      if (!is_message) hold(1);
    } else if (type == "response.output_item.done") {
      items_.push_back(member(event, "item"));
    } else if (type == "response.completed" || type == "response.incomplete") {
      Json response = member(event, "response").is_object() ? event["response"] : Json::object();
      if (string_member(response, "status").empty()) response["status"] = type.substr(type.find('.') + 1);
      take_response(response);
    } else if (type == "response.failed") {
      const Json& error = member(member(event, "response"), "error");
      fail(error.is_object() ? error : Json{{"message", "The reply failed"}});
    } else if (type == "error" || !member(event, "error").is_null()) {
      fail(event);
    }
  }

  void take_response(const Json& response) {
    const Json& usage = member(response, "usage");
    Ending ending{.stop_reason = stop_reason_of(response),
                  .counts = {integer_member(usage, "input_tokens"), member(usage, "input_tokens_details"),
                             integer_member(usage, "output_tokens"), integer_member(usage, "total_tokens")}};
    const bool text_was_streamed = has_text();
    for (Json item : member(response, "output").empty() ? items_ : response["output"]) {
      if (!item.is_object()) continue;
      if (member(item, "type") == "message") take_message(item, text_was_streamed);
      if (member(item, "type") == "function_call") {
        if (ending.calls.size() == kMaxCalls)
          throw Error(ErrorCode::kIoError, "The reply has over 256 calls");
        ending.calls.push_back({string_member(item, "name"), string_member(item, "arguments")});
        item.erase("name");
        item.erase("arguments");
      }
      ending.echo.push_back(std::move(item));
    }
    end(ending);
  }

  void take_message(const Json& item, bool text_was_streamed) {
    for (const Json& part : member(item, "content")) {
      if (!text_was_streamed) add_text(string_member(part, "text"));
      add_refusal(string_member(part, "refusal"));
    }
  }

  Json items_ = Json::array();
};

}  // namespace

std::unique_ptr<ReplyTranslator> make_responses_stream(const ModelCall& call) {
  return std::make_unique<ResponsesStream>(call);
}

}  // namespace glovebox::gateway
