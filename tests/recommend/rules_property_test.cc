// Random catalogues, rules and updates, against a plain reading of the rules.

#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

constexpr std::array kNames = {"brand", "tags", "price"};

struct PlainItem {
  bool trained = false;
  bool available = true;
  std::map<std::string, std::string> attributes;

  std::set<std::string> Values(const std::string& name) const {
    if (!attributes.contains(name)) return {};
    return absl::StrSplit(attributes.at(name), '|');
  }

  bool Passes(const v1::Condition& condition) const {
    const std::set<std::string> values = Values(condition.attribute());
    const auto has = [&](const std::string& value) { return values.contains(value); };
    const auto is_in_range = [&](const std::string& value) {
      double number = 0;
      return absl::SimpleAtod(value, &number) &&
             (!condition.has_min() || number >= condition.min()) &&
             (!condition.has_max() || number <= condition.max());
    };
    return (condition.any_of().empty() || std::ranges::any_of(condition.any_of(), has)) &&
           std::ranges::none_of(condition.none_of(), has) &&
           ((!condition.has_min() && !condition.has_max()) ||
            std::ranges::any_of(values, is_in_range));
  }
};

class RandomShop : public testing::TestWithParam<TestTraining> {
 protected:
  size_t Below(size_t count) { return random_() % count; }
  std::string AnyId() { return absl::StrCat("i", Below(size_ * 5 / 4)); }

  std::string Value(std::string_view name) {
    if (name == "price") return Below(20) == 0 ? "on request" : absl::StrCat(Below(1000));
    return absl::StrCat(name.substr(0, 1), Below(1 + Below(name == "brand" ? 8 : 300)));
  }

  std::string Text(std::string_view name) {
    if (Below(8) == 0) return "";
    return name == "brand" || Below(3) > 0 ? Value(name) : Value(name) + "|" + Value(name);
  }

  void Train() {
    size_ = 100 + Below(1500);
    EventLog log = RandomLog(700, size_, random_);
    items_.clear();
    for (const char* name : kNames) {
      Catalog::Attribute attribute = {name};
      for (ItemIndex item = 0; item < log.catalog.size(); ++item) {
        PlainItem& plain = items_[log.catalog.id(item)];
        plain.trained = true;
        if (!attribute.values.emplace_back(Text(name)).empty())
          plain.attributes[name] = attribute.values.back();
      }
      log.catalog.AddAttribute(attribute);
    }
    shop_ = {TrainedModel(std::move(log), GetParam()).recommender};
  }

  void Update() {
    v1::ItemUpdate update;
    update.set_item_id(AnyId());
    PlainItem& plain = items_[update.item_id()];
    if (Below(2) == 0) update.set_available(plain.available = Below(2) == 0);
    for (const char* name : kNames) {
      if (Below(3) > 0) continue;
      plain.attributes[name] = (*update.mutable_attributes())[name] = Text(name);
      if (plain.attributes[name].empty()) plain.attributes.erase(name);
    }
    shop_.Update(update);
  }

  v1::Condition Condition() {
    v1::Condition condition;
    const std::string name = kNames[Below(3)];
    condition.set_attribute(name);
    if (name == "price") {
      if (Below(2) == 0) condition.set_min(static_cast<double>(Below(1000)));
      if (!condition.has_min() || Below(2) == 0)
        condition.set_max(condition.min() + static_cast<double>(Below(1 + Below(500))));
      return condition;
    }
    for (size_t left = 1 + Below(1 + Below(20)); left > 0; --left)
      *(Below(3) == 0 ? condition.add_none_of() : condition.add_any_of()) = Value(name);
    return condition;
  }

  v1::RecommendRequest Request() {
    Ids session(Below(5));
    for (std::string& id : session) id = AnyId();
    v1::RecommendRequest request =
        RequestFor(session, 1 + static_cast<int>(Below(Below(4) == 0 ? 1000 : 30)), Below(2) == 0);
    request.set_explain(true);
    for (size_t left = Below(100); left > 0; --left)
      request.mutable_filter()->add_exclude_item_ids(AnyId());
    while (Below(2) == 0) *request.mutable_filter()->add_conditions() = Condition();
    while (Below(3) == 0) {
      *request.add_boosts()->mutable_condition() = Condition();
      request.mutable_boosts()->rbegin()->set_factor(static_cast<double>(Below(4) * Below(100)) /
                                                     10);
    }
    while (Below(3) == 0) {
      request.add_caps()->set_attribute(kNames[Below(3)]);
      request.mutable_caps()->rbegin()->set_max_per_value(1 + static_cast<int>(Below(3)));
    }
    return request;
  }

  // Whether the item could come after `list`.
  bool MayFollow(const std::string& id, const Ids& list,
                 const v1::RecommendRequest& request) const {
    const PlainItem& item = items_.at(id);
    if (!item.available || (!item.trained && item.attributes.empty()) ||
        std::ranges::count(list, id) > 0 ||
        std::ranges::count(request.filter().exclude_item_ids(), id) > 0 ||
        (!request.include_session_items() &&
         std::ranges::count(request.session().events(), id, &v1::Event::item_id) > 0)) {
      return false;
    }
    const auto has_room = [&](const v1::Cap& cap) {
      return std::ranges::all_of(item.Values(cap.attribute()), [&](const std::string& value) {
        return counts_[{cap.attribute(), value}] < cap.max_per_value();
      });
    };
    return std::ranges::all_of(request.filter().conditions(),
                               [&](const auto& condition) { return item.Passes(condition); }) &&
           std::ranges::all_of(request.caps(), has_room);
  }

  void ExpectLawful(v1::RecommendRequest request) {
    const v1::RecommendResponse reply = shop_.Ask(request);
    ASSERT_TRUE(std::ranges::is_sorted(reply.items(), std::greater(), &v1::RecommendedItem::score));
    Ids list;
    counts_.clear();
    for (const v1::RecommendedItem& item : reply.items()) {
      ASSERT_TRUE(MayFollow(item.item_id(), list, request)) << item.item_id();
      const PlainItem& plain = items_.at(item.item_id());
      ASSERT_EQ(item.source() == v1::SOURCE_ATTRIBUTES, !plain.trained);
      ASSERT_TRUE(std::isfinite(item.score()));
      list.push_back(item.item_id());
      for (const char* name : kNames) {
        for (const std::string& value : plain.Values(name)) ++counts_[{name, value}];
      }
    }
    ASSERT_LE(list.size(), request.k());
    if (list.size() < request.k()) {
      for (const auto& [id, item] : items_)
        ASSERT_FALSE(MayFollow(id, list, request)) << id << " is missing";
    }
    request.set_k(1 + static_cast<int>(Below(request.k())));
    list.resize(std::min<size_t>(list.size(), request.k()));
    ASSERT_EQ(IdsOf(shop_.Ask(request)), list);
  }

  void ExpectNoneLostByRank() {
    Ids ids(Below(300));
    for (std::string& id : ids) id = AnyId();
    const v1::RecommendResponse reply = shop_.Rank({AnyId(), AnyId()}, ids);
    ASSERT_THAT(IdsOf(reply), testing::UnorderedElementsAreArray(std::set(ids.begin(), ids.end())));
    ASSERT_TRUE(std::ranges::is_sorted(reply.items(), std::greater(), &v1::RecommendedItem::score));
    int group = 0;
    for (const v1::RecommendedItem& item : reply.items()) {
      const PlainItem plain =
          items_.contains(item.item_id()) ? items_.at(item.item_id()) : PlainItem();
      const int own = !plain.available ? 2 : plain.trained || !plain.attributes.empty() ? 0 : 1;
      ASSERT_LE(std::exchange(group, own), own);
      ASSERT_EQ(std::pair(item.unknown(), item.unavailable()), std::pair(own == 1, own == 2));
    }
  }

  std::mt19937 random_;
  size_t size_ = 0;
  std::map<std::string, PlainItem> items_;
  mutable std::map<std::pair<std::string, std::string>, int> counts_;
  LiveShop shop_;
};

TEST_P(RandomShop, NoReplyBreaksARuleRepeatsAnItemOrIsShorterThanItCouldBe) {
  for (int seed = 0; seed < 2; ++seed) {
    random_.seed(seed);
    Train();
    for (int round = 0; round < 200; ++round) {
      for (size_t left = Below(12); left > 0; --left) Update();
      const v1::RecommendRequest request = Request();
      ASSERT_NO_FATAL_FAILURE(ExpectLawful(request))
          << seed << " " << round << " " << request.ShortDebugString();
      if (round % 10 == 0) {
        ASSERT_NO_FATAL_FAILURE(ExpectNoneLostByRank());
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Models, RandomShop,
                         testing::Values(TestTraining{"spare", {"epochs=0.3", "dimensions=8"}},
                                         TestTraining{"srgnn-si", {"epochs=0.3", "dimensions=8"}},
                                         TestTraining{"session-knn"}, TestTraining{"recent"}));

}  // namespace
}  // namespace spare
