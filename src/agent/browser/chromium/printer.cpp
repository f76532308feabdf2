#include "agent/browser/chromium/printer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "embedded/kQuotedPrinterScript.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kPrintLimit = std::chrono::seconds(20);
constexpr const char* kCopyPolicy =
    "script-src 'none'; object-src 'none'; frame-src 'none'; media-src 'none'; form-action 'none'";

Json pdf_options() {
  return {{"printBackground", true}, {"transferMode", "ReturnAsStream"}};
}

}  // namespace

Printer::Printer(DevTools& devtools, Tabs& tabs) : devtools_(devtools), tabs_(tabs) {
  devtools.on("Fetch.requestPaused", [this](const std::string& session, const Json& event) {
    if (session_.empty() || session != session_) return;
    const Json headers = Json::array({{{"name", "Content-Type"}, {"value", "text/html; charset=utf-8"}},
                                      {{"name", "Content-Security-Policy"}, {"value", kCopyPolicy}}});
    devtools_.send(session, "Fetch.fulfillRequest",
                   {{"requestId", member(event, "requestId")},
                    {"responseCode", 200},
                    {"responseHeaders", headers},
                    {"body", to_base64(quirks_ ? "<html>" : "<!doctype html>")}});
  });
}

Task<> Printer::print_tab(std::filesystem::path file, std::stop_token stop) {
  const std::string session = tabs_.current().session;
  const auto printed = devtools_.send(session, "Page.printToPDF", pdf_options());
  const Json pdf = co_await tabs_.wait(printed, kPrintLimit, stop);
  co_await save(session, member(pdf, "stream"), std::move(file));
}

// It has the page's origin, so that pictures and styles load as they did there. No server sees the request.
Task<> Printer::open_empty_page(std::string origin) {
  const Json documents = Json::array({{{"resourceType", "Document"}}});
  devtools_.send(session_, "Network.enable", {{"maxTotalBufferSize", 0}, {"maxResourceBufferSize", 0}});
  devtools_.send(session_, "Network.setBypassServiceWorker", {{"bypass", true}});
  devtools_.send(session_, "Emulation.setEmulatedMedia", {{"media", "print"}});
  const auto enabled = devtools_.send(session_, "Fetch.enable", {{"patterns", documents}});
  devtools_.send(session_, "Runtime.runIfWaitingForDebugger");
  co_await devtools_.wait(enabled);
  if (!origin.starts_with("http")) origin = "http://print.invalid";
  const auto opened = devtools_.send(session_, "Page.navigate", {{"url", origin + "/"}});
  co_await devtools_.wait(opened);
  const auto parsed =
      devtools_.send(session_, "Runtime.evaluate",
                     {{"expression", "document.readyState != 'loading' || new Promise(end => onload = end)"},
                      {"awaitPromise", true}});
  co_await devtools_.wait(parsed);
}

Task<PrintedCopy> Printer::print_copy(Printout printout, Json secrets, std::filesystem::path file) {
  const Tabs::Unlisted tab = co_await tabs_.open_unlisted();
  const OnExit close([this, &tab] {
    session_.clear();
    devtools_.send(DevTools::kBrowser, "Target.closeTarget", {{"targetId", tab.target}});
  });
  session_ = tab.session;
  quirks_ = printout.quirks;
  co_await open_empty_page(printout.origin);
  devtools_.send_text(session_, "Runtime.evaluate",
                      fmt::format(R"({{"expression":{}}})", embedded::kQuotedPrinterScript));
  const std::string call = fmt::format("rebuild({}, {})", to_text(printout.copy), to_text(secrets));
  const auto built = devtools_.send(session_, "Runtime.evaluate",
                                    {{"expression", call}, {"awaitPromise", true}, {"returnByValue", true}});
  const Json reply = co_await devtools_.wait(built);
  if (reply.contains("exceptionDetails"))
    throw Error(ErrorCode::kScriptFailed, "The page gave a copy of itself that cannot be drawn.");
  Json options = pdf_options();
  options["preferCSSPageSize"] = true;
  const auto printed = devtools_.send(session_, "Page.printToPDF", options);
  const Json pdf = co_await devtools_.wait(printed);
  co_await save(session_, member(pdf, "stream"), std::move(file));
  const Json& facts = member(member(reply, "result"), "value");
  co_return PrintedCopy{.text = string_member(facts, "text"),
                        .is_loaded = member(facts, "isLoaded") == true,
                        .is_blanked = member(facts, "isBlanked") == true};
}

Task<> Printer::save(std::string session, Json stream, std::filesystem::path file) {
  const Descriptor output = open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
  for (bool ended = false; !ended;) {
    const auto asked = devtools_.send(session, "IO.read", {{"handle", stream}, {"size", 1 << 17}});
    const Json piece = co_await devtools_.wait(asked);
    const std::string data = string_member(piece, "data");
    write_all(output, member(piece, "base64Encoded") == true ? from_base64(data) : data);
    ended = member(piece, "eof") == true;
  }
  devtools_.send(session, "IO.close", {{"handle", stream}});
}

}  // namespace glovebox::agent
