#include "data/logs/event_types.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr size_t kMaxNamesListed = 100;

struct Names {
  std::string_view meaning;
  std::string_view names;  // In lower case, without spaces or punctuation.
};

// The names of GA4, Segment, Snowplow, Shopify's pixel, Algolia, Amazon Personalize, OTTO and plain
// English. The first six rows are in the order of EventType.
constexpr auto kKnown = std::to_array<Names>({
    {"view",
     "view views viewed click clicks clicked pv page pageview pageviewed screen screenview detail "
     "detailview detailpageview viewitem itemview itemviewed viewproduct productview "
     "productviewed viewedproduct viewcontent selectitem selectcontent productclick "
     "productclicked clickedproduct listclick visit watch"},
    {"add_to_cart",
     "addtocart addedtocart cart carts carted cartadd addcart atc basket addtobasket addtobag "
     "productadded addedproduct productaddedtocart"},
    {"remove_from_cart",
     "removefromcart removedfromcart remove removed cartremove removecart removefrombasket "
     "removefrombag productremoved removedproduct productremovedfromcart"},
    {"wishlist",
     "wishlist addtowishlist addedtowishlist productaddedtowishlist fav favorite favourite like "
     "bookmark save saveforlater"},
    {"checkout",
     "checkout begincheckout startcheckout initiatecheckout checkoutstarted startedcheckout "
     "checkoutstep checkoutprogress checkoutstepviewed checkoutstepcompleted addshippinginfo "
     "addpaymentinfo paymentinfoentered paymentinfosubmitted checkoutaddressinfosubmitted "
     "checkoutcontactinfosubmitted checkoutshippinginfosubmitted"},
    {"purchase",
     "purchase purchases purchased buy bought order orders ordered sale transaction "
     "transactionitem ordercompleted completedorder purchasecomplete placedorder orderplaced "
     "orderedproduct productpurchased checkoutcompleted ecommercepurchase"},
    {"ignore",
     "impression impressions viewitemlist productlistviewed productlistfiltered listview "
     "collectionviewed viewsearchresults productssearched searchsubmitted viewpromotion "
     "selectpromotion promotionviewed promotionclicked promoview promoclick viewcart cartviewed "
     "cartshared orderupdated refund refunded orderrefunded return returned cancel cancelled "
     "canceled ordercancelled ordercanceled trnserror productremovedfromwishlist "
     "removefromwishlist productreviewed pageping"},
    {"add_to_cart", "wishlistproductaddedtocart"},
});

// For other names, the first row with a part of the name decides.
constexpr auto kParts = std::to_array<Names>({
    {"ignore",
     "impression promo banner refund return cancel fail error declin abandon unlike dislike unfav "
     "viewcart cartview viewbasket basketview listview viewlist itemlist fromwish fromfav "
     "wishlistremov"},
    {"remove_from_cart", "remov delete"},
    {"purchase", "checkoutcomplet completecheckout completedcheckout checkoutsuccess"},
    {"checkout", "checkout payment shipping"},
    {"purchase", "purchase order transaction buy bought conver paid"},
    {"wishlist", "wish favorit favourit"},
    {"add_to_cart", "cart basket bag"},
    {"view", "view click"},
});

}  // namespace

std::string_view NameOf(EventType type) { return kKnown[static_cast<size_t>(type)].meaning; }

std::optional<EventMeaning> ParseMeaning(std::string_view name) {
  const auto* const found = std::ranges::find(
      kKnown, Simplified(name), [](const Names& row) { return Simplified(row.meaning); });
  if (found == kKnown.end()) return std::nullopt;
  if (found->meaning == "ignore") return EventMeaning{.is_ignored = true};
  return EventMeaning{static_cast<EventType>(found - kKnown.begin())};
}

EventMeaning MeaningOf(std::string_view name) {
  const std::string simple = Simplified(name);
  for (const auto& [meaning, names] : kKnown) {
    if (IsAmong(simple, names)) return ParseMeaning(meaning).value_or(EventMeaning());
  }
  const auto* const found = std::ranges::find_if(kParts, [&](const Names& row) {
    const std::vector<std::string_view> parts = absl::StrSplit(row.names, ' ');
    return std::ranges::any_of(parts, [&](auto part) { return absl::StrContains(simple, part); });
  });
  EventMeaning meaning;
  if (found != kParts.end()) meaning = ParseMeaning(found->meaning).value_or(meaning);
  meaning.is_guessed = true;
  return meaning;
}

const EventNames::Entry& EventNames::Count(std::string_view name) {
  const auto [place, is_new] = entries_.try_emplace(name);
  Entry& entry = place->second;
  ++entry.rows;
  if (!is_new) return entry;
  const std::string simple = Simplified(name);
  entry.meaning = MeaningOf(name);
  for (const auto& [own, meaning] : options_.event_types) {
    if (Simplified(own) == simple) entry.meaning = ParseMeaning(meaning).value_or(entry.meaning);
  }
  entry.is_chosen = std::ranges::count(options_.events, simple, Simplified) > 0;
  if (entry.is_chosen) entry.meaning.is_ignored = false;
  return entry;
}

absl::Status EventNames::Finish(EventType usual_type, Account& account) const {
  std::vector<std::pair<std::string_view, Entry>> sorted(entries_.begin(), entries_.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) {
    return std::tie(b.second.rows, a.first) < std::tie(a.second.rows, b.first);
  });
  size_t kept = 0;
  size_t guessed_away = 0;
  std::string_view example;
  for (const auto& [name, entry] : sorted) {
    const auto& [type, is_ignored, is_guessed] = entry.meaning;
    if (account.event_types.size() < kMaxNamesListed) {
      account.event_types[std::string(name)] = {
          entry.rows, is_ignored ? "ignore" : NameOf(type.value_or(usual_type)), is_guessed};
    }
    if (options_.events.empty() ? !is_ignored : entry.is_chosen) kept += entry.rows;
    if (is_ignored && is_guessed) guessed_away += entry.rows;
    if (is_ignored && is_guessed && example.empty()) example = name;
  }
  if (options_.events.empty() && guessed_away > kept) {
    return BadInput("most rows have a type, such as ", Quoted(example),
                    ", that is only guessed to show no interest; say what it means with "
                    "--event-type NAME=ignore or --event-type NAME=view");
  }
  // One name that does not occur may be a quiet night, but none that does is a mistake.
  if (!options_.events.empty() && kept == 0 && !sorted.empty()) {
    return BadInput(
        "no row has a type in --events; the types are ",
        absl::StrJoin(account.event_types, ", ",
                      [](std::string* out, const auto& type) { *out += Quoted(type.first); }));
  }
  const auto note_if_absent = [&](std::string_view wanted, std::string_view flag) {
    const auto simple = [](const auto& entry) { return Simplified(entry.first); };
    if (std::ranges::count(sorted, Simplified(wanted), simple) == 0)
      account.notes.push_back(
          absl::StrCat("No row has the type ", Quoted(wanted), " of ", flag, "."));
  };
  for (const std::string& name : options_.events) note_if_absent(name, "--events");
  for (const auto& [name, meaning] : options_.event_types) note_if_absent(name, "--event-type");
  return absl::OkStatus();
}

}  // namespace spare
