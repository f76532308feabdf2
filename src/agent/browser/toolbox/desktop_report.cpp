#include "agent/browser/toolbox/desktop_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "agent/browser/toolbox/scratch_folder.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

struct PermissionWords {
  std::string_view name;  // as in web/desktop
  std::string_view wish;
  std::string_view cure;
};

constexpr std::array<PermissionWords, 13> kPermissionWords = {{
    {"position", "know the position (geolocation)",
     R"(A session that is made with "geolocation" gives one. The page may also take an address.)"},
    {"position_here", "know the position (geolocation)",
     "The session has one, but only for an https page, and for a frame that its page allows."},
    {"notifications", "show notifications", ""},
    {"camera", "use the camera", "There is none."},
    {"microphone", "use the microphone", "There is none."},
    {"clipboard", "read the clipboard", "To paste, press Control+V in a field."},
    {"screen", "record the screen", ""},
    {"screens", "place windows on the screens", ""},
    {"fonts", "list the fonts", ""},
    {"device", "use a device", "There is none."},
    {"passkey", "use a passkey or a security key", "There is none. Look for another way to sign in."},
    {"folder", "open a folder",
     "This browser has no directory picker. Look for a way to upload or download single files."},
    {"picker", "pick a file to open or to save",
     "In their own tab, only the user can answer that picker. Nothing was opened or saved."},
}};

std::string permission_line(const std::string& name, const Guard& guard) {
  const auto* const words = std::ranges::find(kPermissionWords, name, &PermissionWords::name);
  if (words == kPermissionWords.end()) return "";
  const bool has_cure = !words->cure.empty() && (name != "clipboard" || guard.secrets_version() == 0);
  return fmt::format("The page asked for permission to {}, and was refused.{}{}\n", words->wish,
                     has_cure ? " " : "", has_cure ? words->cure : "");
}

// The title is masked first, as a part of a secret would no longer be found.
std::string pdf_path(const Printout& printout, const Guard& guard) {
  constexpr std::size_t kMaxNameBytes = 80;
  std::string name = clip(trim(guard.mask().in_text(printout.title)), kMaxNameBytes);
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte < ' ' || byte == 0x7F || byte == '/' || byte == '\\'; },
      '_');
  return fmt::format("downloads/{}.pdf", name.empty() ? "page" : name);
}

Task<std::string> keep_printout(Printout printout, Page& page, const Guard& guard,
                                const Surroundings& surroundings) {
  if (printout.copy.empty()) throw Error(ErrorCode::kTooLarge, "It is over 16 MB.");
  Json secrets;
  if (guard.secrets_version() != 0) secrets = Json::array();
  for (const auto& [name, value] : guard.secrets_for(printout.origin))
    secrets.push_back({{"name", name}, {"value", value}});
  const ScratchFolder folder(surroundings.scratch_dir);
  const std::filesystem::path local = folder.path() / "page.pdf";
  const std::string wanted = pdf_path(printout, guard);
  const bool has_gaps = printout.has_gaps;
  const PrintedCopy printed = co_await page.print_copy(std::move(printout), std::move(secrets), local);
  if (guard.mask().in_text(printed.text) != printed.text)
    throw Error(ErrorCode::kRefused, "It shows a secret that cannot be blanked.");
  const std::string path = co_await surroundings.files().store(wanted, local, true);
  std::string text = fmt::format("The page printed, which made the PDF {} ({} bytes).", quote(path, 300),
                                 std::filesystem::file_size(local));
  if (printed.is_blanked) text += " Secrets and the values of fields are left out of it.";
  if (!printed.is_loaded) text += " Some of its pictures or styles did not load in time.";
  if (has_gaps)
    text += " Embedded parts, such as other sites' frames, are blank. browser_pdf prints those too.";
  co_return text + "\n";
}

}  // namespace

Task<std::string> tell_desktop_news(DesktopNews news, Page& page, const Guard& guard,
                                    const Surroundings& surroundings) {
  std::string text;
  // What was copied may be a password, or text that no person sees, so it is not told.
  if (news.copied) {
    text += guard.secrets_version() == 0
                ? "Something was copied to the clipboard. Control+V in a field pastes it.\n"
                : "Something was copied to the clipboard. Pasting is off in a session with secrets.\n";
  }
  for (const std::string& name : news.permissions) text += permission_line(name, guard);
  if (news.unfinished_save) {
    text += fmt::format("The page chose to save {}, and has not written it yet. browser_wait waits for it.\n",
                        quote(*news.unfinished_save));
  }
  for (Printout& printout : news.printouts) {
    try {
      text += co_await keep_printout(std::move(printout), page, guard, surroundings);
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kBrowserLost) throw;
      text += fmt::format("The page printed, but no PDF was made. {} Try browser_pdf.\n", problem.message());
    }
  }
  if (news.printed_more)
    text += fmt::format("The page printed again, but one action makes {} PDFs at most.\n",
                        DesktopNews::kMaxPrintouts);
  co_return text;
}

std::string sign_in_advice(const Dialog& dialog) {
  return fmt::format(
      "A sign-in dialog is open: {} asks{} for a user name and password (HTTP authentication{}). Answer it "
      "with "
      R"(browser_dialog, giving "username" and "password".)",
      dialog.origin, dialog.was_refused ? " again" : "",
      dialog.message.empty() ? "" : ", realm " + quote(dialog.message));
}

std::string certificate_advice(std::string_view network_error) {
  if (!network_error.starts_with("net::ERR_CERT_")) return "";
  if (network_error.ends_with("_AUTHORITY_INVALID")) {
    return " No known authority signed the site's certificate. If it is a company's own, the operator can "
           "add it "
           "with the setting network.ca_file.";
  }
  return " The site's certificate is not valid, which only the site can mend. The setting network.ca_file "
         "adds "
         "authorities, and turns no check off.";
}

}  // namespace glovebox::agent
