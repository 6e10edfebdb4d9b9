#include "core/text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace spare {

bool IsUtf8(std::string_view text) { return utf8_range::IsStructurallyValid(text); }

size_t Utf8Prefix(std::string_view text) { return utf8_range::SpanStructurallyValid(text); }

std::string Simplified(std::string_view name) {
  std::string simple = absl::AsciiStrToLower(name);
  std::erase_if(simple, [](char c) { return absl::ascii_isspace(c) || absl::ascii_ispunct(c); });
  return simple;
}

std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words;
  const auto is_gap = [](char c) { return absl::ascii_isspace(c) || absl::ascii_ispunct(c); };
  for (size_t i = 0; i < name.size(); ++i) {
    if (is_gap(name[i])) continue;
    if (i == 0 || is_gap(name[i - 1]) ||
        (absl::ascii_islower(name[i - 1]) && absl::ascii_isupper(name[i])))
      words.emplace_back();
    words.back() += absl::ascii_tolower(name[i]);
  }
  return words;
}

bool IsAmong(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); !word.empty() && at != std::string_view::npos;
       at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

std::string Printable(std::string_view text) {
  std::string printable;
  size_t valid_end = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i >= valid_end) valid_end = i + Utf8Prefix(text.substr(i));
    const auto byte = static_cast<unsigned char>(text[i]);
    if (i >= valid_end || absl::ascii_iscntrl(byte)) {
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    } else if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0) {  // C1 controls.
      absl::StrAppendFormat(&printable, "\\u%04x", static_cast<unsigned char>(text[++i]));
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 60;
  return absl::StrCat("'", Printable(text.substr(0, kShown)), text.size() > kShown ? "...'" : "'");
}

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", time, absl::UTCTimeZone());
}

}  // namespace spare
