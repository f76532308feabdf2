#include "glovebox/protocol/journal.hpp"

#include "record_codec.hpp"

namespace glovebox {

std::string_view kind_of(const JournalEntry& entry) {
  return std::visit([](const auto& known) { return known.kName; }, entry);
}

std::string entry_text(JournalEntry entry) {
  return to_text(codec::write(std::move(entry)));
}

}  // namespace glovebox
