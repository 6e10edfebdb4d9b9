#include "catalog/content.h"

#include <array>
#include <numeric>
#include <random>

#include "absl/strings/str_format.h"
#include "catalog/words.h"
#include "data/formats/embedding.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;

Ids WordsOf(std::string_view text) {
  Ids words;
  ForEachWord(text, [&](std::string_view word) {
    words.emplace_back(word);
    return true;
  });
  return words;
}

TEST(Words, AreFoundInAnyScriptAndCase) {
  EXPECT_THAT(WordsOf("Red TENT, 2-man"), ElementsAre("red", "tent", "2", "man"));
  EXPECT_EQ(WordsOf("GROSSE Straße"), WordsOf("große STRASSE"));
  EXPECT_EQ(WordsOf("Caf\u00e9"), WordsOf("CAFE\u0301"));
  EXPECT_THAT(WordsOf("Красная ПАЛАТКА"), ElementsAre("красная", "палатка"));
  EXPECT_THAT(WordsOf("赤いテント"), testing::Contains("テント"));
  EXPECT_THAT(WordsOf(" — "), ElementsAre());
}

TEST(Embedding, ListsThatAShopFiltersOnAreLeftAlone) {
  for (const char* list :
       {"36|37|38|39|40|41|42|43|44", "-1.00|-1.25|-1.50|-2.00|-3.00|1.00|1.50|2.00",
        "0.125|0.250|0.375|0.500|0.625|0.750|0.875|1.125", "[0.123, -0.456, 0.789]",
        "0.123|0.456|nan|0.123|0.456|0.123|0.456|0.123"})
    EXPECT_EQ(PackEmbedding(list), "") << list;
}

TEST(Embedding, PackingKeepsCosinesAtAnyLength) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (const size_t size : {32, 128, 384, 1536}) {
    // The cosine of a and (a + b) is about the root of a half.
    std::array<std::string, 2> texts;
    for (size_t i = 0; i < size; ++i) {
      const float a = normal(random);
      absl::StrAppendFormat(&texts.front(), "%.5f,", a);
      absl::StrAppendFormat(&texts[1], "%.5f|", a + normal(random));
    }
    std::array<std::vector<float>, 2> vectors;
    for (size_t v = 0; v < 2; ++v) {
      vectors[v].resize(kEmbeddingSize);
      ASSERT_EQ(AddEmbedding(PackEmbedding(texts[v]), vectors[v]), std::min(size, kEmbeddingSize));
    }
    EXPECT_NEAR(std::inner_product(vectors[0].begin(), vectors[0].end(), vectors[1].begin(), 0.0F),
                0.707, 0.2);
  }
}

TEST(ContentReader, TakesTheFinestCategoryAndSkipsLinks) {
  const ContentReader reader({});
  Content tent;
  Content other;
  reader.Read({{"department", "Outdoors"}, {"Category", "Tents"}, {"price", "120"}}, tent);
  reader.Read({{"category", "TENTS"}, {"image", "https://shop.example/tent.jpg"}}, other);
  EXPECT_NE(tent.category, 0);
  EXPECT_EQ(tent.category, other.category);
  EXPECT_EQ(tent.price, 120);
  EXPECT_EQ(other.terms.size(), 1);
}

}  // namespace
}  // namespace spare
