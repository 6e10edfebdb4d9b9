// Variants and values, against a plain reading of the rules.

#include <set>

#include "tests/support/trained.h"

namespace spare {
namespace {

using testing::IsEmpty;
using testing::UnorderedElementsAre;

// What updates have said of an item.
struct Said {
  std::string parent;
  bool available = true;
  std::map<std::string, std::string> attributes;
};

class RandomVariants : public testing::TestWithParam<int> {
 protected:
  std::string Pick(std::string_view prefix, size_t count) {
    return absl::StrCat(prefix, random_() % count);
  }

  // Trained items and new ones are variants of trained and of new parents. The seed decides how
  // often a variant has a value of its own.
  void UpdateAtRandom() {
    const Catalog& trained = Shop().log.catalog;
    const std::string parent = random_() % 2 == 0
                                   ? trained.id(static_cast<ItemIndex>(random_() % 10))
                                   : Pick("parent", 10);
    const bool is_parent = random_() % 5 == 0;
    v1::ItemUpdate update;
    update.set_item_id(is_parent ? parent
                       : random_() % 3 == 0
                           ? trained.id(static_cast<ItemIndex>(10 + random_() % 20))
                           : Pick("variant", 60));
    Said& said = said_[update.item_id()];
    update.set_listed(true);
    if (!is_parent) update.set_parent_id(said.parent = parent);
    update.set_available(said.available = random_() % 4 != 0);
    for (const char* name : {"size", "colour", "fit"})
      (*update.mutable_attributes())[name] = said.attributes[name] =
          random_() % 3 == 0 || (!is_parent && random_() % 4 < GetParam() % 5) ? "" : Pick("", 3);
    shop_.Update(update);
  }

  std::string Value(const std::string& id, const std::string& name) {
    const std::string own = said_[id].attributes[name];
    return own.empty() ? said_[said_[id].parent].attributes[name] : own;
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  LiveShop shop_ = {Shop().recommender};
  std::map<std::string, Said> said_;
};

TEST_P(RandomVariants, AReplyHasOneEligibleVariantOfEachEligibleProduct) {
  for (int round = 0; round < 15; ++round) {
    for (int i = 0; i < 12; ++i) UpdateAtRandom();
    if (round % 5 == 4) shop_.Load(Shop());
    const std::string viewed = Pick("variant", 60);
    const std::string excluded = Pick("variant", 60);
    auto request = Proto<v1::RecommendRequest>(absl::StrCat(
        "k: 1000 explain: true session { events { item_id: 'P1003' } events { item_id: '", viewed,
        "' } } return_attributes: ['colour'] ", "filter { exclude_item_ids: '", excluded,
        "' conditions { attribute: 'size' any_of: ['0', '1'] } ",
        "conditions { attribute: 'fit' none_of: '0' } } ",
        "boosts { condition { attribute: 'colour' any_of: '2' } factor: 3 }"));
    std::map<std::string, Ids> eligible;
    Ids variants;
    for (const auto& [id, said] : std::map(said_)) {
      if (said.parent.empty()) continue;
      variants.push_back(id);
      const std::string size = Value(id, "size");
      const bool in_session = said.parent == said_[viewed].parent || said.parent == "P1003" ||
                              said.parent == said_["P1003"].parent;
      if (said.available && said_[said.parent].available && id != excluded && !in_session &&
          (size == "0" || size == "1") && Value(id, "fit") != "0")
        eligible[said.parent].push_back(id);
    }

    std::set<std::string> products;
    for (const v1::RecommendResponse reply = shop_.Ask(request);
         const v1::RecommendedItem& item : reply.items()) {
      if (item.parent_id().empty()) continue;
      ASSERT_TRUE(products.insert(item.parent_id()).second);
      ASSERT_THAT(eligible[item.parent_id()], testing::Contains(item.item_id()));
      const auto is_boosted = [&](const std::string& id) { return Value(id, "colour") == "2"; };
      EXPECT_EQ(is_boosted(item.item_id()),
                std::ranges::any_of(eligible[item.parent_id()], is_boosted));
      EXPECT_EQ(item.attributes().empty() ? "" : item.attributes().at("colour"),
                Value(item.item_id(), "colour"));
      EXPECT_THAT(item.explanation().session_item_id(), testing::AnyOf("", "P1003", viewed));
    }
    EXPECT_EQ(products.size(), eligible.size());

    *request.add_caps() = Proto<v1::Cap>("attribute: 'colour' max_per_value: 1");
    std::set<std::string> colours;
    for (const v1::RecommendResponse reply = shop_.Ask(request);
         const v1::RecommendedItem& item : reply.items())
      EXPECT_TRUE(item.attributes().empty() ||
                  colours.insert(item.attributes().at("colour")).second);

    const v1::RecommendResponse ranked = shop_.Rank({"P1003"}, variants);
    EXPECT_THAT(IdsOf(ranked), testing::UnorderedElementsAreArray(variants));
    for (const v1::RecommendedItem& item : ranked.items()) {
      EXPECT_EQ(item.parent_id(), said_[item.item_id()].parent);
      EXPECT_EQ(item.unavailable(),
                !said_[item.item_id()].available || !said_[item.parent_id()].available);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomVariants, testing::Range(0, 12));

class Values : public testing::Test {
 protected:
  void Give(const std::string& name, const Ids& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      v1::ItemUpdate update;
      update.set_item_id(absl::StrCat("n", i));
      (*update.mutable_attributes())[name] = values[i];
      shop_.Update(update);
    }
  }

  Ids Passing(const std::string& condition, const std::string& more = "") const {
    return IdsOf(shop_.Ask(
        Proto<v1::RecommendRequest>("filter { conditions { " + condition + " } } " + more)));
  }

  LiveShop shop_ = {Shop().recommender};
};

TEST_F(Values, ANumberIsTheSameHoweverItIsWrittenButACodeIsNot) {
  Give("fee", {"15", "15.00 USD", "15,00 €", "$15", "015", "1.5", "15 kg"});
  EXPECT_THAT(Passing("attribute: 'fee' any_of: '15.0'"),
              UnorderedElementsAre("n0", "n1", "n2", "n3"));
  EXPECT_THAT(Passing("attribute: 'fee' min: 2"),
              UnorderedElementsAre("n0", "n1", "n2", "n3", "n4"));
}

TEST_F(Values, APathMatchesItsAncestorsInAConditionButNotInACap) {
  Give("subcategory",
       {"Home > Kitchen", "Home>Kitchen>Pans", "Home/Kitchen/Pots", "Home > Kitchenware", "Home"});
  EXPECT_THAT(Passing("attribute: 'subcategory' any_of: 'Home > Kitchen'"),
              UnorderedElementsAre("n0", "n1", "n2"));
  EXPECT_THAT(Passing("attribute: 'subcategory' any_of: 'Kitchen'"), IsEmpty());
  EXPECT_EQ(Passing("attribute: 'subcategory' any_of: 'Home'",
                    "caps { attribute: 'subcategory' max_per_value: 1 }")
                .size(),
            5);
}

TEST_F(Values, DatesWorkInRangesAndAnAttributeWithoutValuesMatchesNothing) {
  Give("released", {"2024-01-31", "2024-02-01T10:00:00Z", "3 Feb 2024"});
  EXPECT_THAT(Passing("attribute: 'released' min: 1706745600"), UnorderedElementsAre("n1", "n2"));
  Give("released", {"", "", ""});
  EXPECT_THAT(Passing("attribute: 'released' min: 0"), IsEmpty());
  shop_.Load(Shop());
  EXPECT_THAT(Passing("attribute: 'released' any_of: 'x'"), IsEmpty());
}

}  // namespace
}  // namespace spare
