#include "data/generated_shop.h"

#include <array>
#include <cmath>
#include <random>
#include <string>
#include <string_view>
#include <vector>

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
};

constexpr std::array<Category, 5> kCategories = {{
    {"Camping",
     {"Fellmark", "Norrvik", "Tarnwood", "Windlow"},
     {{{"Tent", 240},
       {"Sleeping Bag", 130},
       {"Sleeping Mat", 70},
       {"Stove", 55},
       {"Lantern", 30}}}},
    {"Running",
     {"Velmo", "Kestra", "Windlow", "Arrowby"},
     {{{"Trail Shoes", 120},
       {"Socks", 14},
       {"Shorts", 38},
       {"Rain Jacket", 95},
       {"Head Torch", 42}}}},
    {"Cycling",
     {"Arrowby", "Cadenzo", "Velmo", "Rimwell"},
     {{{"Helmet", 85}, {"Bike Light", 34}, {"Lock", 48}, {"Pump", 29}, {"Saddle Bag", 26}}}},
    {"Coffee",
     {"Brewell", "Mokko", "Halvard", "Tazzio"},
     {{{"Espresso Machine", 380},
       {"Grinder", 140},
       {"Scale", 45},
       {"Milk Jug", 18},
       {"Cups", 24}}}},
    {"Cooking",
     {"Halvard", "Ironleaf", "Sabaro", "Copperby"},
     {{{"Chef's Knife", 90},
       {"Whetstone", 40},
       {"Chopping Board", 35},
       {"Skillet", 60},
       {"Spatula", 12}}}},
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

// Ordered by category and kind, so that each run of kShelfSize holds one kind.
std::vector<Product> MakeProducts(std::mt19937_64& random) {
  std::vector<Product> products;
  std::lognormal_distribution<double> appeal(0, 0.7);
  for (const Category& category : kCategories) {
    for (const Kind& kind : category.kinds) {
      for (size_t place = 0; place < kShelfSize; ++place) {
        const size_t brand = place / kRanges.size();
        const size_t range = place % kRanges.size();
        const double price = kind.price * 0.55 * std::pow(1.27, range) * std::pow(1.05, brand);
        products.push_back(
            {absl::StrFormat("P%04d", 1001 + products.size()),
             {absl::StrFormat("%s %s %s", category.brands[brand], kRanges[range], kind.name),
              std::string(category.name), std::string(category.brands[brand]),
              absl::StrFormat("%.2f", std::ceil(price) - 0.05)},
             brand,
             range,
             appeal(random)});
      }
    }
  }
  return products;
}

std::vector<std::string_view> Browse(std::span<const Product> products, std::mt19937_64& random) {
  const auto below = [&](size_t count) { return random() % count; };
  const auto chance = [&](double p) { return std::bernoulli_distribution(p)(random); };
  const size_t brand = below(kBrands);
  const auto budget = static_cast<double>(below(kRanges.size()));
  size_t category = below(kCategories.size());
  size_t kind = chance(0.4) ? 0 : below(kKinds);

  std::vector<std::string_view> viewed;
  while (viewed.size() < 2 || chance(0.75)) {
    if (viewed.size() > 1 && chance(0.15)) {
      viewed.push_back(viewed[below(viewed.size() - 1)]);
      continue;
    }
    if (!viewed.empty() && chance(0.3)) kind = chance(0.7) ? (kind + 1) % kKinds : below(kKinds);
    if (chance(0.03)) category = below(kCategories.size());
    const auto shelf = products.subspan((category * kKinds + kind) * kShelfSize, kShelfSize);
    std::vector<double> weights;
    for (const Product& product : shelf) {
      const double fit = std::exp(-std::abs(static_cast<double>(product.range) - budget));
      const bool just_seen = !viewed.empty() && viewed.back() == product.id;
      weights.push_back(just_seen ? 0 : product.appeal * fit * (product.brand == brand ? 5 : 1));
    }
    viewed.emplace_back(
        shelf[std::discrete_distribution<size_t>(weights.begin(), weights.end())(random)].id);
  }
  return viewed;
}

}  // namespace

EventLog GenerateShop(const ShopOptions& options) {
  std::mt19937_64 random(options.seed);
  const std::vector<Product> products = MakeProducts(random);
  const absl::Time start = absl::FromCivil(absl::CivilDay(2025, 6, 1), absl::UTCTimeZone());

  EventLog log;
  for (size_t s = 0; s < options.sessions; ++s) {
    log.Add(Browse(products, random), start + absl::Hours(30 * 24) * (s + 1) / options.sessions);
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

}  // namespace spare
