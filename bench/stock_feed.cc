// Sends a server 1,000 updates a second, which change stock and prices in turn, and prints the rate
// that it reached.
//
// Usage: stock_feed ADDRESS TOKEN SECONDS ITEMS_IN_A_CALL

#include <atomic>
#include <iostream>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/client/client.h"

namespace spare {
namespace {

constexpr int kRate = 1000;
constexpr int kSenders = 8;

int Feed(const Client& client, int seconds, int in_call) {
  const absl::StatusOr<v1::ListItemsResponse> page = client.ListItems({});
  if (!page.ok()) return 1;
  std::atomic<int> next = 0;
  std::atomic<bool> failed = false;
  const absl::Time start = absl::Now();
  const auto send = [&] {
    for (int first = next.fetch_add(in_call); first < kRate * seconds;
         first = next.fetch_add(in_call)) {
      v1::UpdateItemsRequest request;
      for (int i = first; i < first + in_call; ++i) {
        v1::ItemUpdate& update = *request.add_items();
        update.set_item_id(page->item_ids(static_cast<int>(i * 7919L % page->item_ids().size())));
        if (i % 2 == 0) {
          update.set_available(i % 20 != 0);
        } else {
          (*update.mutable_attributes())["price"] =
              absl::StrCat(absl::ToUnixMicros(absl::Now()) % 997);
        }
      }
      absl::SleepFor(start + absl::Seconds(first) / kRate - absl::Now());
      if (!client.UpdateItems(request).ok()) failed = true;
    }
  };
  std::vector<std::jthread> senders(kSenders);
  for (std::jthread& sender : senders) sender = std::jthread(send);
  senders.clear();
  std::cout << kRate * seconds / absl::ToDoubleSeconds(absl::Now() - start) << "\n";
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  return argc == 5 ? spare::Feed(spare::Client(argv[1], {argv[2]}), std::stoi(argv[3]),
                                 std::stoi(argv[4]))
                   : 2;
}
