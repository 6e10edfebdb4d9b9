#include "data/generated_shop.h"

#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"

namespace spare {
namespace {

struct Kind {
  std::string_view name;
  double price;
};

// The kinds in a category go together, each most of all with the next.
struct Category {
  std::string_view name;
  std::array<std::string_view, 4> brands;
  std::array<Kind, 5> kinds;
  Kind supply;  // It runs out, and is bought again.
};

constexpr std::array<Category, 5> kCategories = {{
    {"Camping",
     {"Fellmark", "Norrvik", "Tarnwood", "Windlow"},
     {{{"Tent", 240}, {"Sleeping Bag", 130}, {"Sleeping Mat", 70}, {"Stove", 55}, {"Lantern", 30}}},
     {"Gas Cartridge", 9}},
    {"Running",
     {"Velmo", "Kestra", "Windlow", "Arrowby"},
     {{{"Trail Shoes", 120},
       {"Socks", 14},
       {"Shorts", 38},
       {"Rain Jacket", 95},
       {"Head Torch", 42}}},
     {"Energy Gel", 16}},
    {"Cycling",
     {"Arrowby", "Cadenzo", "Velmo", "Rimwell"},
     {{{"Helmet", 85}, {"Bike Light", 34}, {"Lock", 48}, {"Pump", 29}, {"Saddle Bag", 26}}},
     {"Inner Tube", 11}},
    {"Coffee",
     {"Brewell", "Mokko", "Halvard", "Tazzio"},
     {{{"Espresso Machine", 380}, {"Grinder", 140}, {"Scale", 45}, {"Milk Jug", 18}, {"Cups", 24}}},
     {"Coffee Beans", 19}},
    {"Cooking",
     {"Halvard", "Ironleaf", "Sabaro", "Copperby"},
     {{{"Chef's Knife", 90},
       {"Whetstone", 40},
       {"Chopping Board", 35},
       {"Skillet", 60},
       {"Spatula", 12}}},
     {"Olive Oil", 17}},
}};

// A brand's ranges, cheapest first.
constexpr std::array<std::string_view, 6> kRanges = {"Basic", "Lite", "Classic",
                                                     "Plus",  "Pro",  "Elite"};

constexpr size_t kBrands = kCategories[0].brands.size();
constexpr size_t kKinds = kCategories[0].kinds.size();
constexpr size_t kShelfSize = kBrands * kRanges.size();

struct Product {
  std::string id;
  std::array<std::string, 4> attributes;
  size_t brand;
  size_t range;
  double appeal;
};

constexpr std::array kAttributeNames = {"name", "category", "brand", "price"};

// Ordered by category and kind, so that each run of kShelfSize holds one kind. Any supplies come
// last, with one for each category and brand.
std::vector<Product> MakeProducts(bool with_supplies, std::mt19937_64& random) {
  std::vector<Product> products;
  std::lognormal_distribution<double> appeal(0, 0.7);
  const auto add = [&](const Category& category, const Kind& kind, size_t brand, size_t range) {
    const double price = kind.price * 0.55 * std::pow(1.27, range) * std::pow(1.05, brand);
    products.push_back(
        {absl::StrFormat("P%04d", 1001 + products.size()),
         {absl::StrFormat("%s %s %s", category.brands[brand], kRanges[range], kind.name),
          std::string(category.name), std::string(category.brands[brand]),
          absl::StrFormat("%.2f", std::ceil(price) - 0.05)},
         brand,
         range,
         appeal(random)});
  };
  for (const Category& category : kCategories) {
    for (const Kind& kind : category.kinds) {
      for (size_t place = 0; place < kShelfSize; ++place)
        add(category, kind, place / kRanges.size(), place % kRanges.size());
    }
  }
  for (size_t i = 0; with_supplies && i < kCategories.size() * kBrands; ++i)
    add(kCategories[i / kBrands], kCategories[i / kBrands].supply, i % kBrands, 2);
  return products;
}

struct Taste {
  size_t brand;
  size_t budget;
  size_t category;
};

// Acts out shoppers' visits. A product is known by its place.
class Simulator {
 public:
  using Visit = std::vector<std::pair<size_t, EventType>>;

  Simulator(std::span<const Product> products, std::mt19937_64& random)
      : products_(products), random_(random) {}

  Taste NewTaste() { return {Below(kBrands), Below(kRanges.size()), Below(kCategories.size())}; }

  Visit Browse(Taste taste) {
    size_t kind = Chance(0.4) ? 0 : Below(kKinds);
    Visit viewed;
    while (viewed.size() < 2 || Chance(0.75)) {
      if (viewed.size() > 1 && Chance(0.15)) {
        viewed.push_back(viewed[Below(viewed.size() - 1)]);
        continue;
      }
      if (!viewed.empty() && Chance(0.3)) kind = Chance(0.7) ? (kind + 1) % kKinds : Below(kKinds);
      if (Chance(0.03)) taste.category = Below(kCategories.size());
      viewed.emplace_back(Pick(taste, kind, viewed.empty() ? SIZE_MAX : viewed.back().first),
                          EventType::kView);
    }
    return viewed;
  }

  // Most of a cart is one product that was viewed, and one each of some kinds that go with it.
  void Buy(Taste taste, Visit& visit) {
    std::vector<size_t> cart = {visit[Chance(0.5) ? visit.size() - 1 : Below(visit.size())].first};
    const size_t own_supply = SupplyFor(taste);
    taste.category = cart[0] / kShelfSize / kKinds;
    for (size_t step = 1; step < kKinds; ++step) {
      if (Chance(step == 1 ? 0.4 : 0.3))
        cart.push_back(Pick(taste, (cart[0] / kShelfSize + step) % kKinds, SIZE_MAX));
    }
    if (Chance(0.15)) cart.push_back(own_supply);
    for (const size_t product : cart) visit.emplace_back(product, EventType::kAddToCart);
    if (Chance(0.25)) return;  // It is abandoned.
    for (const size_t product : cart) visit.emplace_back(product, EventType::kPurchase);
    if (Chance(0.3))
      visit.emplace_back(Pick(taste, (cart[0] / kShelfSize + 1) % kKinds, SIZE_MAX),
                         EventType::kView);
  }

  static Visit Restock(Taste taste) {
    return {{SupplyFor(taste), EventType::kAddToCart}, {SupplyFor(taste), EventType::kPurchase}};
  }

  size_t Below(size_t count) { return random_() % count; }
  bool Chance(double p) { return std::bernoulli_distribution(p)(random_); }

 private:
  static size_t SupplyFor(Taste taste) {
    return kCategories.size() * kKinds * kShelfSize + taste.category * kBrands + taste.brand;
  }

  size_t Pick(Taste taste, size_t kind, size_t just_seen) {
    const size_t first = (taste.category * kKinds + kind) * kShelfSize;
    std::vector<double> weights;
    for (const Product& product : products_.subspan(first, kShelfSize)) {
      const double fit = std::exp(
          -std::abs(static_cast<double>(product.range) - static_cast<double>(taste.budget)));
      const bool is_last = first + weights.size() == just_seen;
      weights.push_back(is_last ? 0
                                : product.appeal * fit * (product.brand == taste.brand ? 5 : 1));
    }
    return first + std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_);
  }

  std::span<const Product> products_;
  std::mt19937_64& random_;
};

// Half of the visits are by customers, who keep their tastes.
void AddSale(std::span<const Product> products, std::span<const Taste> customers, absl::Time end,
             Simulator& simulator, EventLog& log) {
  const UserHash user = simulator.Chance(0.5) ? 1 + simulator.Below(customers.size()) : 0;
  const Taste taste = user == 0 ? simulator.NewTaste() : customers[user - 1];
  const bool restocks = user != 0 && simulator.Chance(0.25);
  Simulator::Visit visit = restocks ? Simulator::Restock(taste) : simulator.Browse(taste);
  if (!restocks && simulator.Chance(0.4)) simulator.Buy(taste, visit);
  std::vector<ItemIndex> items;
  std::vector<EventType> types;
  std::vector<int64_t> times;
  for (const auto& [product, type] : visit) {
    items.push_back(log.catalog.Intern(products[product].id));
    types.push_back(type);
    times.push_back(absl::ToUnixNanos(end - absl::Seconds(30) * (visit.size() - items.size())));
  }
  log.sessions.Add({items, types, times, user});
}

}  // namespace

EventLog GenerateShop(const ShopOptions& options) {
  std::mt19937_64 random(options.seed);
  const std::vector<Product> products = MakeProducts(options.sells, random);
  const absl::Time start = absl::FromCivil(absl::CivilDay(2025, 6, 1), absl::UTCTimeZone());
  Simulator simulator(products, random);
  std::vector<Taste> customers(options.sells ? 1 + options.sessions / 10 : 0);
  for (Taste& taste : customers) taste = simulator.NewTaste();

  EventLog log;
  for (size_t s = 0; s < options.sessions; ++s) {
    const absl::Time end = start + absl::Hours(30 * 24) * (s + 1) / options.sessions;
    if (options.sells) {
      AddSale(products, customers, end, simulator, log);
      continue;
    }
    std::vector<std::string_view> ids;
    for (const auto& [product, type] : simulator.Browse(simulator.NewTaste()))
      ids.emplace_back(products[product].id);
    log.Add(ids, end);
  }
  for (size_t a = 0; a < kAttributeNames.size(); ++a) {
    Catalog::Attribute attribute = {kAttributeNames[a],
                                    std::vector<std::string>(log.catalog.size())};
    for (const Product& product : products) {
      if (const auto item = log.catalog.Find(product.id))
        attribute.values[*item] = product.attributes[a];
    }
    log.catalog.AddAttribute(std::move(attribute));
  }
  return log;
}

CatalogSnapshot GenerateCatalog(const EventLog& shop) {
  std::vector<ItemIndex> products(shop.catalog.size());
  std::iota(products.begin(), products.end(), 0);
  CatalogSnapshot snapshot = {.items = shop.catalog.Select(products, /*with_attributes=*/false),
                              .parents = std::vector<ItemIndex>(products.size(), kNoParent),
                              .files = {{"generated", 1}}};
  Catalog::Attribute sizes = {"size", std::vector<std::string>(products.size())};
  ItemSet sold_out;
  for (const ItemIndex product : products) {
    if (!shop.catalog.FindAttribute("name")->values[product].ends_with("Shoes")) continue;
    for (int size = 40; size <= 44; ++size) {
      const ItemIndex variant =
          snapshot.items.Intern(absl::StrCat(shop.catalog.id(product), "-", size));
      snapshot.parents.push_back(product);
      sizes.values.push_back(absl::StrCat(size));
      if ((product + size) % 4 == 0) sold_out.Add(variant);
    }
  }
  for (Catalog::Attribute attribute : shop.catalog.attributes()) {
    attribute.values.resize(snapshot.items.size());
    snapshot.items.AddAttribute(std::move(attribute));
  }
  snapshot.items.AddAttribute(std::move(sizes));
  snapshot.items.SetUnavailable(std::move(sold_out));
  return snapshot;
}

}  // namespace spare
