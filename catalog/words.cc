#include "catalog/words.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/ubrk.h>

#include <algorithm>
#include <memory>
#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace spare {
namespace {

bool VisitWithIcu(std::string_view text, absl::FunctionRef<bool(std::string_view)> visit) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> kBreaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  const icu::Normalizer2* const folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
  ABSL_CHECK(kBreaks != nullptr && folding != nullptr) << "ICU lacks its data";
  const icu::UnicodeString folded = folding->normalize(icu::UnicodeString::fromUTF8(text), status);
  kBreaks->setText(folded);
  std::string word;
  for (int32_t begin = kBreaks->first(), end = kBreaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = kBreaks->next()) {
    if (kBreaks->getRuleStatus() == UBRK_WORD_NONE) continue;
    word.clear();
    if (!visit(folded.tempSubStringBetween(begin, end).toUTF8String(word))) return false;
  }
  return true;
}

}  // namespace

// ICU takes about a microsecond for a word, so it is spared those whose answer is plain.
void ForEachWord(std::string_view text, absl::FunctionRef<bool(std::string_view)> visit) {
  for (const std::string_view part : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const bool is_plain = std::ranges::all_of(part, [](char c) { return absl::ascii_isalnum(c); });
    if (!(is_plain ? visit(absl::AsciiStrToLower(part)) : VisitWithIcu(part, visit))) return;
  }
}

}  // namespace spare
