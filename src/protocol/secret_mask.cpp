#include "glovebox/protocol/secret_mask.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <set>
#include <span>

#include "glovebox/base/text.hpp"

// Not a regular expression: for one value of 4 KiB, RE2 takes 0.2 s and over 20 MiB, and a mask may hold 200.
// SpellingMatcher says what a spelling is. SpellingSieve finds, in one pass, the few places worth asking it.
namespace glovebox {
namespace {

constexpr std::size_t kShortestCutValue = 4;
constexpr std::size_t kMaxReadings = 16;
constexpr std::string_view kEllipsis = "…";
// What pages and Markdown put between a value's characters.
constexpr std::array<std::string_view, 9> kGaps = {" ", "-", "\n", "+", "%20", "*", "**", "`", "~~"};

bool is_ascii_symbol(char byte) {
  return absl::ascii_isascii(byte) && !absl::ascii_isalnum(byte);
}

// A download's name has "_" or "-" for each character that a file's name cannot hold.
bool is_file_name_filler(char shown) {
  return shown == '_' || shown == '-';
}

bool stands_for(char shown, char byte) {
  return absl::ascii_tolower(shown) == absl::ascii_tolower(byte) ||
         (is_file_name_filler(shown) && is_ascii_symbol(byte));
}

bool may_begin_escape(char shown) {
  return shown == '%' || shown == '\\' || shown == '&' || shown == '+';
}

std::vector<std::string> list_escapes(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  std::vector<std::string> escapes = {fmt::format("%{:02x}", code), fmt::format("%25{:02x}", code)};
  if (!is_ascii_symbol(byte)) return escapes;
  escapes.insert(escapes.end(),
                 {std::string{'\\', byte}, std::string{'\\', '\\', '\\', byte},
                  fmt::format("\\u{:04x}", code), fmt::format("&#{};", code), fmt::format("&#x{:x};", code)});
  for (const auto& [plain, escape] : {std::pair{'&', "&amp;"},
                                      {'<', "&lt;"},
                                      {'>', "&gt;"},
                                      {'"', "&quot;"},
                                      {' ', "+"},
                                      {'\n', "\\n"},
                                      {'\t', "\\t"}}) {
    if (byte == plain) escapes.emplace_back(escape);
  }
  return escapes;
}

const std::vector<std::string>& escapes_of(char byte) {
  static const auto table = [] {
    std::array<std::vector<std::string>, 256> escapes;
    for (std::size_t code = 0; code < escapes.size(); ++code)
      escapes[code] = list_escapes(static_cast<char>(code));
    return escapes;
  }();
  return table[static_cast<unsigned char>(byte)];
}

bool may_be_left_out(char byte) {
  return byte == ' ' || byte == '-' || byte == '\n';
}

// The work that masking may still do, in units of about a nanosecond. With wildcards and gaps, no search is
// linear for every value and text, so this is what bounds the worst of them.
class MaskingBudget {
 public:
  explicit MaskingBudget(std::size_t secrets)
      : left_(kBase + (kPerSecret * static_cast<std::int64_t>(secrets))) {}

  void allow_for(std::string_view text) { left_ += is_spent() ? 0 : kPerByte * std::ssize(text); }
  void spend(std::size_t units) { left_ -= static_cast<std::int64_t>(units); }
  void spend_all() { left_ = -1; }
  [[nodiscard]] std::int64_t left() const { return left_; }
  [[nodiscard]] bool is_spent() const { return left_ < 0; }

 private:
  static constexpr std::int64_t kPerByte = 16;
  static constexpr std::int64_t kPerSecret = 100'000;
  static constexpr std::int64_t kBase = 16'000'000;

  std::int64_t left_;
};

// Matches a value byte by byte. A value may itself hold what looks like an escape, so several readings of
// the text are followed at once. The buffers are kept between matches.
class SpellingMatcher {
 public:
  explicit SpellingMatcher(MaskingBudget& budget) : budget_(budget) {}

  // The length of the spelling of the value with which the text starts, or 0.
  std::size_t match(std::string_view text, std::string_view value) {
    budget_.spend(16);
    next_.clear();
    read_byte(text, 0, value.front());
    ends_.swap(next_);
    for (std::size_t matched = 1; matched < value.size() && !ends_.empty(); ++matched) {
      budget_.spend(2);
      if (read_plainly(text, value[matched])) continue;
      budget_.spend(16 * ends_.size());
      next_.clear();
      for (const std::size_t end : ends_) read_later_byte(text, end, value[matched]);
      if (next_.empty() && matched >= kShortestCutValue && text.substr(ends_.back()).starts_with(kEllipsis))
        return ends_.back();
      if (next_.size() > 1) {
        std::ranges::sort(next_);
        next_.erase(std::unique(next_.begin(), next_.end()), next_.end());
        next_.resize(std::min(next_.size(), kMaxReadings));
      }
      ends_.swap(next_);
    }
    return ends_.empty() ? 0 : ends_.back();
  }

 private:
  // The usual case, in which there is one reading and it has one way on.
  bool read_plainly(std::string_view text, char byte) {
    std::size_t& at = ends_.front();
    if (ends_.size() > 1 || at == text.size() || text[at] != byte || is_ascii_symbol(byte)) return false;
    ++at;
    return true;
  }

  // Adds the end of each spelling of the byte that starts at `at`.
  void read_byte(std::string_view text, std::size_t at, char byte) {
    if (at == text.size()) return;
    if (stands_for(text[at], byte)) next_.push_back(at + 1);
    if (!may_begin_escape(text[at])) return;
    for (const std::string& escape : escapes_of(byte)) {
      if (equals_ignoring_case(text.substr(at, escape.size()), escape)) next_.push_back(at + escape.size());
    }
  }

  // After a value's first byte, a gap may come before a byte, and a separator may be left out.
  void read_later_byte(std::string_view text, std::size_t at, char byte) {
    read_byte(text, at, byte);
    if (may_be_left_out(byte)) next_.push_back(at);
    if (at == text.size() || !is_ascii_symbol(text[at])) return;
    for (const std::string_view gap : kGaps) {
      if (text[at] == gap.front() && text.substr(at).starts_with(gap)) read_byte(text, at + gap.size(), byte);
    }
  }

  MaskingBudget& budget_;
  std::vector<std::size_t> ends_;  // where each reading of the bytes so far ends
  std::vector<std::size_t> next_;
};

// A tree of all escapes, gaps and the ellipsis, by their bytes in either case.
struct MarkTree {
  std::vector<MarkTree> branches;
  std::array<std::uint8_t, 256> branch_for{};  // counted from 1
  std::optional<char> escaped;
  bool is_gap = false;
  bool is_ellipsis = false;

  MarkTree& add(std::string_view mark) {
    if (mark.empty()) return *this;
    if (follow(mark.front()) == nullptr) {
      branches.emplace_back();
      for (const char shown : {mark.front(), absl::ascii_toupper(mark.front())})
        branch_for[static_cast<unsigned char>(shown)] = static_cast<std::uint8_t>(branches.size());
    }
    return branches[branch_for[static_cast<unsigned char>(mark.front())] - 1].add(mark.substr(1));
  }

  [[nodiscard]] const MarkTree* follow(char shown) const {
    const std::size_t branch = branch_for[static_cast<unsigned char>(shown)];
    return branch == 0 ? nullptr : &branches[branch - 1];
  }
};

const MarkTree& all_marks() {
  static const MarkTree tree = [] {
    MarkTree marks;
    for (int code = 0; code < 256; ++code) {
      const auto byte = static_cast<char>(code);
      for (const std::string& escape : escapes_of(byte)) marks.add(escape).escaped = byte;
    }
    for (const std::string_view gap : kGaps) marks.add(gap).is_gap = true;
    marks.add(kEllipsis).is_ellipsis = true;
    return marks;
  }();
  return tree;
}

// Finds every place where a spelling of a value starts, and seldom another. It reads the text backwards, and
// keeps the set of the values' tails that can be read from each place, with a bit for each tail. Sets are
// numbered and the steps between them remembered, so most bytes cost one look-up.
class SpellingSieve {
 public:
  using SetId = std::uint16_t;  // odd if the set has a whole value
  struct Start {
    std::uint32_t at;
    SetId set;
  };

  // It looks at only the first `depth` bytes of each value.
  SpellingSieve(std::span<const SecretMask::Secret> secrets, std::size_t depth, MaskingBudget& budget)
      : budget_(budget) {
    std::size_t bits = 0;
    for (const auto& secret : secrets) bits += std::min(secret.value.size(), depth) + 1;
    words_ = (bits + 63) / 64;
    empty_tails_ = optional_ = Bits(words_);
    begun_by_ = Bits(256 * words_);
    budget_.spend(16 * bits);
    Bits cut(words_);
    for (const auto& secret : secrets) add_tails(std::string_view(secret.value).substr(0, depth), cut);
    number(Bits(words_));
    cut_ = number(cut);
  }

  // The last place is first. It stops short if the budget is spent.
  std::vector<Start> find_starts(std::string_view text) {
    budget_.spend(4 * text.size());
    std::vector<Start> starts;
    Window window;
    const MarkTree& marks = all_marks();
    SetId later = 0;
    for (std::size_t at = text.size(); at-- > 0 && !budget_.is_spent();) {
      Place place{.direct = read(later, text[at])};
      later = place.direct;
      if (const MarkTree* mark = marks.follow(text[at])) {
        read_marks(mark, text, at, window, place);
        later = unite(place.any, place.direct);
      }
      window[at] = {place.direct, later};
      if (place.direct % 2 == 1) starts.push_back({static_cast<std::uint32_t>(at), place.direct});
    }
    return starts;
  }

  // The indexes of the values that are whole in the set, in order.
  [[nodiscard]] const std::vector<std::size_t>& values_in(SetId set) const { return sets_[set / 2].values; }

 private:
  static constexpr SetId kUnknown = 0xFFFF;

  using Bits = std::vector<std::uint64_t>;
  struct Set {
    Bits tails;
    std::vector<std::size_t> values;
  };
  struct Place {
    SetId direct = 0;  // the tails whose first byte is spelled here
    SetId any = 0;     // and those that follow a gap here, or are cut off here
  };
  struct Union {
    SetId one = 0;
    SetId other = 0;
    SetId both = 0;
  };
  // The places that a mark can reach.
  struct Window {
    std::array<Place, 16> places;
    Place& operator[](std::size_t at) { return places[at % places.size()]; }
  };

  // A value's tails have neighbouring bits, from the empty one up to the whole.
  void add_tails(std::string_view value, Bits& cut) {
    std::size_t bit = wholes_.empty() ? 0 : wholes_.back() + 1;
    const auto set = [&](Bits& bits, std::size_t row = 0) {
      bits[(row * words_) + (bit / 64)] |= std::uint64_t{1} << (bit % 64);
    };
    set(empty_tails_);
    for (std::size_t at = value.size(); at-- > 0;) {
      ++bit;
      const char byte = value[at];
      for (const char shown : {absl::ascii_tolower(byte), absl::ascii_toupper(byte), '_', '-'}) {
        if (stands_for(shown, byte)) set(begun_by_, static_cast<unsigned char>(shown));
      }
      if (at > 0 && may_be_left_out(byte)) set(optional_);
      if (at >= kShortestCutValue) set(cut);
    }
    wholes_.push_back(bit);
  }

  void read_marks(const MarkTree* mark, std::string_view text, std::size_t at, Window& window, Place& place) {
    for (std::size_t end = at + 1; mark != nullptr; ++end) {
      if (mark->escaped) place.direct = unite(place.direct, read(window[end].any, *mark->escaped));
      if (mark->is_gap) place.any = unite(place.any, window[end].direct);
      if (mark->is_ellipsis) place.any = unite(place.any, cut_);
      mark = end < text.size() ? mark->follow(text[end]) : nullptr;
    }
  }

  // The tails that are this byte and then one of the set.
  SetId read(SetId set, char shown) {
    const auto byte = static_cast<unsigned char>(shown);
    const std::size_t step = (std::size_t{set} / 2 * 256) + byte;
    if (reads_[step] == kUnknown) reads_[step] = number(prepend(byte, sets_[set / 2].tails));
    return reads_[step];
  }

  [[nodiscard]] Bits prepend(unsigned char byte, Bits tails) const {
    std::uint64_t carried = 0;
    for (std::size_t word = 0; word < words_; ++word) {
      std::uint64_t bits = tails[word] | empty_tails_[word];
      // The addition's carry runs through a whole row of bytes that may be left out.
      const std::uint64_t entered = ((bits << 1U) | carried) & optional_[word];
      bits |= entered | (((optional_[word] + entered) ^ optional_[word]) & optional_[word]);
      tails[word] = ((bits << 1U) | carried) & begun_by_[(byte * words_) + word];
      carried = bits >> 63U;
    }
    return tails;
  }

  SetId unite(SetId one, SetId other) {
    if (one == 0 || other == 0 || one == other) return one | other;
    Union& recent = recent_unions_[((one * 7U) + other) / 2 % recent_unions_.size()];
    if (recent.one != one || recent.other != other) recent = {one, other, find_union(one, other)};
    return recent.both;
  }

  SetId find_union(SetId one, SetId other) {
    const auto [step, is_new] = unions_.try_emplace((std::uint32_t{one} << 16U) | other);
    if (is_new) {
      Bits tails = sets_[one / 2].tails;
      std::ranges::transform(tails, sets_[other / 2].tails, tails.begin(), std::bit_or());
      step->second = number(std::move(tails));
    }
    return step->second;
  }

  SetId number(Bits tails) {
    budget_.spend(100 + (4 * words_));
    const auto bytes_of = [](const Bits& bits) {
      return std::string_view(reinterpret_cast<const char*>(bits.data()), bits.size() * sizeof(bits[0]));
    };
    if (const auto known = ids_.find(bytes_of(tails)); known != ids_.end()) return known->second;
    budget_.spend(500 + (8 * words_));
    if (sets_.size() == kUnknown / 2) budget_.spend_all();  // which also bounds the memory
    if (budget_.is_spent()) return 0;
    reads_.resize(reads_.size() + 256, kUnknown);
    const std::size_t index = sets_.size();
    Set& set = sets_.emplace_back(Set{.tails = std::move(tails)});
    for (std::size_t value = 0; value < wholes_.size(); ++value) {
      if ((set.tails[wholes_[value] / 64] >> (wholes_[value] % 64)) % 2 == 1) set.values.push_back(value);
    }
    return ids_[bytes_of(set.tails)] = static_cast<SetId>((index * 2) + (set.values.empty() ? 0 : 1));
  }

  MaskingBudget& budget_;
  std::size_t words_ = 0;
  std::vector<std::size_t> wholes_;  // each value's last bit
  Bits empty_tails_;
  Bits optional_;  // the tails whose first byte may be left out
  Bits begun_by_;  // for each byte of a text, the tails whose first byte it stands for
  SetId cut_ = 0;  // the tails that an ellipsis stands for
  std::deque<Set> sets_;
  boost::unordered_flat_map<std::string_view, SetId, std::hash<std::string_view>> ids_;
  std::vector<SetId> reads_;  // for each set and byte
  boost::unordered_flat_map<std::uint32_t, SetId> unions_;
  std::array<Union, 256> recent_unions_;  // quicker than a look-up, for a run of gaps or escapes
};

// Masks one text, or all those of one JSON value, under one budget.
class Masker {
 public:
  explicit Masker(std::span<const SecretMask::Secret> secrets) : secrets_(secrets) {
    for (const SecretMask::Secret& secret : secrets) names_.insert(secret.name);
  }

  void mask_strings(Json& value) {
    if (value.is_string()) value = mask(value.get_ref<const std::string&>());
    if (!value.is_structured()) return;
    for (Json& inner : value) mask_strings(inner);
  }

  std::string mask(std::string_view text) {
    budget_.allow_for(text);
    misses_.clear();
    const std::vector<SpellingSieve::Start> starts = sieve_.find_starts(text);
    std::string masked;
    std::size_t copied = 0;
    std::size_t passed = 0;
    std::size_t braces = text.find("{{");
    for (auto start = starts.rbegin(); start != starts.rend() && !budget_.is_spent(); ++start) {
      // A placeholder stays whole, even if a value is part of its name.
      for (; braces <= start->at; braces = text.find("{{", braces + 1)) {
        if (braces >= passed) passed = braces + placeholder_length(text.substr(braces));
      }
      if (start->at < passed) continue;
      for (const std::size_t secret : sieve_.values_in(start->set)) {
        const std::size_t length = match(text, start->at, secret);
        if (length == 0) continue;
        masked.append(text.substr(copied, start->at - copied));
        masked.append("{{").append(secrets_[secret].name).append("}}");
        passed = copied = start->at + length;
        break;
      }
    }
    if (budget_.is_spent() && !text.empty()) return std::string(SecretMask::kUnchecked);
    return masked.append(text.substr(copied));
  }

 private:
  static constexpr std::size_t kSievedBytes = 31;

  // One value's near misses in the present text.
  struct Misses {
    std::int64_t cost = 0;
    std::vector<bool> may_start;  // once it is sieved for in full
  };

  // A value that repeats itself can nearly match at every byte. When its misses have cost as much as a pass
  // over the text, the whole of it is sieved for.
  std::size_t match(std::string_view text, std::size_t at, std::size_t secret) {
    misses_.resize(secrets_.size());
    Misses& misses = misses_[secret];
    budget_.spend(4);
    if (budget_.is_spent() || (!misses.may_start.empty() && !misses.may_start[at])) return 0;
    const std::int64_t before = budget_.left();
    const std::size_t length = matcher_.match(text.substr(at), secrets_[secret].value);
    if (length == 0) misses.cost += before - budget_.left();
    if (misses.may_start.empty() && misses.cost > 100'000 + (2 * std::ssize(text))) {
      misses.may_start.resize(text.size());
      SpellingSieve whole(secrets_.subspan(secret, 1), std::string_view::npos, budget_);
      for (const auto& start : whole.find_starts(text.substr(at))) misses.may_start[at + start.at] = true;
    }
    return length;
  }

  // Of the placeholder with which the text starts, or 0. No name holds a brace.
  [[nodiscard]] std::size_t placeholder_length(std::string_view text) const {
    const auto is_brace = [](char byte) { return byte == '{' || byte == '}'; };
    const std::string_view name(text.begin() + 2, std::find_if(text.begin() + 2, text.end(), is_brace));
    return text.substr(2 + name.size()).starts_with("}}") && names_.contains(name) ? name.size() + 4 : 0;
  }

  std::span<const SecretMask::Secret> secrets_;
  std::set<std::string_view> names_;
  MaskingBudget budget_{secrets_.size()};
  SpellingSieve sieve_{secrets_, kSievedBytes, budget_};
  SpellingMatcher matcher_{budget_};
  std::vector<Misses> misses_;
};

}  // namespace

void SecretMask::add(const std::string& name, const std::string& value) {
  // Pages trim what they show.
  std::string core(trim(value));
  if (core.empty() || std::ranges::count(secrets_, core, &Secret::value) > 0) return;
  const auto shorter = [&core](const Secret& other) { return other.value.size() < core.size(); };
  const auto place = std::ranges::find_if(secrets_, shorter);
  secrets_.insert(place, {name, std::move(core)});
}

std::string SecretMask::in_text(std::string_view text) const {
  return secrets_.empty() ? std::string(text) : Masker(secrets_).mask(text);
}

Json SecretMask::in_json(Json value) const {
  if (!secrets_.empty()) Masker(secrets_).mask_strings(value);
  return value;
}

}  // namespace glovebox
