// Turns a version into the store's components and back. Each Save has its Load beside it.

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catalog/snapshot_io.h"
#include "core/status.h"
#include "models/nn/network_io.h"
#include "recommend/version.h"

namespace spare {
namespace {

// The fields of each record, in the order of its struct.
constexpr std::string_view kScoredItem = "item:i32 score:f32";
constexpr std::string_view kLink = "item:i32 strength:f32 together:u32 after:u32 before:u32";
constexpr std::string_view kNeighbour = "item:i32 strength:f32 via:i32";
constexpr std::string_view kItemFacts = "category:i32 brand:i32 price:f32";
constexpr std::string_view kAppearance = "session:i32 position:i32 weight:f32";
constexpr std::string_view kItemStatistics =
    "events:f32 log_events:f32 log_sessions:f32 log_season_sessions:f32 log_recent_sessions:f32 "
    "log_latest_sessions:f32 return_rate:f32 stay_rate:f32 entry_rate:f32 exit_rate:f32 "
    "first_seen:f32 last_seen:f32";
constexpr std::string_view kOrderStatistics =
    "orders:f32 sessions:f32 log_share:f32 log_season_share:f32 log_recent_share:f32 "
    "log_latest_share:f32 log_season_views:f32 log_latest_views:f32 reorder_rate:f32 "
    "log_order_size:f32 log_days_known:f32 log_days_unsold:f32 category:i32";

template <typename Record>
constexpr bool Describes(std::string_view fields) {
  return sizeof(Record) == 4 * std::ranges::count(fields, ':');
}
static_assert(Describes<ScoredItem>(kScoredItem) && Describes<Link>(kLink) &&
              Describes<ItemFacts>(kItemFacts) && Describes<Neighbour>(kNeighbour) &&
              Describes<ItemStatistics>(kItemStatistics) &&
              Describes<OrderStatistics>(kOrderStatistics) &&
              Describes<SessionKnnArtifacts::Appearance>(kAppearance));

ItemVectors LoadVectors(const std::string& name, Component& from) {
  const Tensor tensor = from.LoadTensor(name, "f32");
  return {tensor.shape.back(), Component::ValuesOf<float>(tensor)};
}

std::vector<std::string> LoadWords(const std::string& name, Component& from) {
  return absl::StrSplit(from.attributes[name], ' ', absl::SkipEmpty());
}

void Save(const Network& network, Component& to) {
  to.PutBytes("torchscript", "torchscript", ToTorchScript(network));
  to.PutBytes("weights", "safetensors", ToSafetensors(network));
  to.attributes["switches"] = absl::StrJoin(network.switches, " ");
}

void Load(Component& from, Network& network) {
  network.torchscript = from.LoadTensor("torchscript", "torchscript").owned;
  const absl::Status read =
      ReadSafetensors(from.LoadTensor("weights", "safetensors").owned, network);
  if (!read.ok()) from.Fail(read.message());
  network.switches = LoadWords("switches", from);
}

void Save(const RetrieverArtifacts& retriever, Component& to) {
  Save(retriever.encoder, to);
  to.SetNumber("events", static_cast<double>(retriever.events));
  to.Put("item_vectors", "f32", retriever.vectors.values, retriever.vectors.dimensions);
  if (const ItemVectors& side = retriever.side_vectors; side.size() > 0)
    to.Put("side_vectors", "f32", side.values, side.dimensions);
}

void Load(Component& from, RetrieverArtifacts& retriever) {
  Load(from, retriever.encoder);
  retriever.events = static_cast<size_t>(from.LoadNumber("events"));
  retriever.vectors = LoadVectors("item_vectors", from);
  if (from.tensors.contains("side_vectors"))
    retriever.side_vectors = LoadVectors("side_vectors", from);
}

void Save(const NeighbourLists& lists, Component& to) {
  to.Put("items", "i32", lists.items, lists.length);
  to.SetNumber("width", static_cast<double>(lists.width.value_or(0)));
}

void Load(Component& from, NeighbourLists& lists) {
  const Tensor tensor = from.LoadTensor("items", "i32");
  lists = {tensor.shape.back(), Component::ValuesOf<ItemIndex>(tensor),
           static_cast<size_t>(from.LoadNumber("width"))};
}

void Save(const ItemGraph& graph, Component& to, const std::string& prefix = "") {
  to.PutRows(prefix + "links", kLink, graph.links());
  to.PutRows(prefix + "neighbours", kNeighbour, graph.neighbours());
}

void Load(Component& from, ItemGraph& graph, const std::string& prefix = "") {
  graph = {from.LoadRows<Link>(prefix + "links", kLink),
           from.LoadRows<Neighbour>(prefix + "neighbours", kNeighbour)};
}

void Save(const RankerArtifacts& ranker, Component& to) {
  Save(ranker.network, to);
  to.attributes["features"] = absl::StrJoin(ranker.features, " ");
  to.Put("item_statistics", kItemStatistics, ranker.item_statistics);
}

void Load(Component& from, RankerArtifacts& ranker) {
  Load(from, ranker.network);
  ranker.features = LoadWords("features", from);
  ranker.item_statistics = from.Load<ItemStatistics>("item_statistics", kItemStatistics);
}

void Save(const ContentTable& content, Component& to) {
  to.Put("term_hashes", "u64", content.vocabulary.hashes);
  to.Put("term_rarities", "f32", content.vocabulary.rarities);
  to.Put("mean_embedding", "f32", content.vocabulary.mean_embedding);
  to.PutRows("words", kScoredItem, content.items.words);
  to.PutRows("values", kScoredItem, content.items.values);
  to.Put("facts", kItemFacts, content.items.facts);
  to.Put("embeddings", "f32", content.items.embeddings.values, content.items.embeddings.dimensions);
  to.PutRows("neighbours", kScoredItem, content.neighbours);
  to.PutRows("category_links", kLink, content.category_links);
  to.Put("category_sessions", "f32", content.category_sessions);
}

void Load(Component& from, ContentTable& content) {
  content = {{from.Load<uint64_t>("term_hashes", "u64"), from.Load<float>("term_rarities", "f32"),
              from.Load<float>("mean_embedding", "f32")},
             {from.LoadRows<ScoredItem>("words", kScoredItem),
              from.LoadRows<ScoredItem>("values", kScoredItem),
              from.Load<ItemFacts>("facts", kItemFacts), LoadVectors("embeddings", from)},
             from.LoadRows<ScoredItem>("neighbours", kScoredItem),
             from.LoadRows<Link>("category_links", kLink),
             from.Load<float>("category_sessions", "f32")};
}

void Save(const ItemKnnArtifacts& knn, Component& to) {
  to.Put("priors", "f32", knn.priors);
  to.SetNumber("decay", knn.decay);
}

void Load(Component& from, ItemKnnArtifacts& knn) {
  knn = {from.Load<float>("priors", "f32"), static_cast<float>(from.LoadNumber("decay"))};
}

void Save(const SessionKnnArtifacts& knn, Component& to) {
  to.PutRows("appearances", kAppearance, knn.appearances);
  to.PutRows("past", "i32", knn.past);
  to.SetNumber("neighbours", static_cast<double>(knn.neighbours));
  to.SetNumber("decay", knn.decay);
  to.SetNumber("closeness", knn.closeness);
}

void Load(Component& from, SessionKnnArtifacts& knn) {
  knn = {from.LoadRows<SessionKnnArtifacts::Appearance>("appearances", kAppearance),
         from.LoadRows<ItemIndex>("past", "i32"),
         static_cast<size_t>(from.LoadNumber("neighbours")),
         static_cast<float>(from.LoadNumber("decay")),
         static_cast<float>(from.LoadNumber("closeness"))};
}

void Save(const ShopTables& tables, Component& to) {
  to.attributes["orders"] = tables.order_kind == OrderKind::kCarts ? "carts" : "purchases";
  to.SetNumber("has_only_orders", tables.has_only_orders ? 1 : 0);
  to.Put("order_statistics", kOrderStatistics, tables.items);
  to.PutRows("term_lifts", kScoredItem, tables.term_lifts);
  to.Put("best_sellers", kScoredItem, tables.best_sellers);
  for (const auto& [prefix, relation] :
       {std::pair("bought_", &tables.bought), {"viewed_", &tables.viewed}}) {
    Save(relation->graph, to, prefix);
    to.PutRows(absl::StrCat(prefix, "weights"), kScoredItem, relation->weights);
  }
}

void Load(Component& from, ShopTables& tables) {
  tables.order_kind =
      from.attributes["orders"] == "carts" ? OrderKind::kCarts : OrderKind::kPurchases;
  tables.has_only_orders = from.LoadNumber("has_only_orders") != 0;
  tables.items = from.Load<OrderStatistics>("order_statistics", kOrderStatistics);
  tables.term_lifts = from.LoadRows<ScoredItem>("term_lifts", kScoredItem);
  tables.best_sellers = from.Load<ScoredItem>("best_sellers", kScoredItem);
  for (const auto& [prefix, relation] :
       {std::pair("bought_", &tables.bought), {"viewed_", &tables.viewed}}) {
    Load(from, relation->graph, prefix);
    relation->weights = from.LoadRows<ScoredItem>(absl::StrCat(prefix, "weights"), kScoredItem);
  }
}

// Calls `visit(name, part)` for each optional part of `artifacts`. A new member of Artifacts stops
// this from compiling until it is named here.
void ForEachPart(auto& artifacts, const auto& visit) {
  auto& [retriever, graph, ranker, content, item_knn, session_knn, popular, trending, shop] =
      artifacts;
  visit("retriever", retriever);
  if (retriever) visit("neighbour_lists", retriever->lists);
  visit("graph", graph);
  visit("ranker", ranker);
  visit("content", content);
  visit("item_knn", item_knn);
  visit("session_knn", session_knn);
  visit("shop", shop.tables);
  visit("purchase_ranker", shop.rankers[static_cast<size_t>(Objective::kPurchase)]);
  visit("bought_together_ranker", shop.rankers[static_cast<size_t>(Objective::kBoughtTogether)]);
  visit("buy_again_ranker", shop.rankers[static_cast<size_t>(Objective::kBuyAgain)]);
}

}  // namespace

absl::StatusOr<Components> ToComponents(const Version& version) {
  return Catching("saving the version", [&]() -> absl::StatusOr<Components> {
    Components all;
    Save(version.items, all["catalog"]);
    if (version.snapshot != nullptr) Save(*version.snapshot, all["snapshot"]);
    all["popularity"].Put("recent", kScoredItem, version.artifacts.popular);
    all["popularity"].Put("long_term", "f32", version.long_term_popularity);
    all["popularity"].Put("trending", kScoredItem, version.artifacts.trending);
    all["sessions"].Put("types", "u8", version.sessions.types());
    all["sessions"].PutRows("items", "i32", version.sessions.items());
    SaveMessage("cases", version.self_test, all["self_test"]);
    ForEachPart(version.artifacts, [&](const char* name, const auto& part) {
      if (part) Save(*part, all[name]);
    });
    return all;
  });
}

absl::StatusOr<Version> ReadVersion(const Store& store, std::string_view name,
                                    absl::FunctionRef<bool(std::string_view)> wanted) {
  SPARE_ASSIGN_OR_RETURN(StoredVersion stored, store.Read(name, wanted));
  Components& all = stored.components;
  Version version = {std::string(name), stored.manifest.training()};
  if (wanted("catalog")) Load(all["catalog"], version.items);
  if (all.contains("listing"))
    version.snapshot =
        std::make_shared<CatalogSnapshot>(UpgradeListing(all["listing"], version.items));
  if (all.contains("snapshot")) {
    auto snapshot = std::make_shared<CatalogSnapshot>();
    Load(all["snapshot"], *snapshot);
    version.snapshot = std::move(snapshot);
  }
  if (wanted("popularity")) {
    version.artifacts.popular = all["popularity"].Load<ScoredItem>("recent", kScoredItem);
    version.long_term_popularity = all["popularity"].Load<float>("long_term", "f32");
    if (all["popularity"].tensors.contains("trending"))
      version.artifacts.trending = all["popularity"].Load<ScoredItem>("trending", kScoredItem);
  }
  if (wanted("sessions")) {
    Component& sessions = all["sessions"];
    version.sessions =
        Sessions(sessions.LoadRows<ItemIndex>("items", "i32"),
                 sessions.tensors.contains("types") ? sessions.Load<EventType>("types", "u8")
                                                    : std::vector<EventType>());
  }
  if (wanted("self_test")) LoadMessage("cases", all["self_test"], version.self_test);
  ForEachPart(version.artifacts, [&](const char* component, auto& part) {
    if (all.contains(component)) Load(all[component], part.emplace());
  });
  for (const auto& [component, read] : all)
    SPARE_RETURN_IF_ERROR(
        WithContext(read.status(), absl::StrCat("version ", name, " is damaged: ", component)));
  return version;
}

}  // namespace spare
