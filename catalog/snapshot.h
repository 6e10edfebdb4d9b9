#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "catalog/content_neighbours.h"
#include "core/catalog.h"

namespace spare {

// The shop's items as they were when a version was trained. Safe to read from several threads.
class CatalogSnapshot {
 public:
  bool Knows(std::string_view id) const { return trained.Find(id) || listing.Find(id); }

  // Built at the first call, since many shops have no new items.
  const ContentNeighbours& content_neighbours() const {
    std::call_once(lazy_->once, [&] {
      lazy_->neighbours = std::make_unique<ContentNeighbours>(trained, long_term_popularity);
    });
    return *lazy_->neighbours;
  }

  Catalog trained;
  std::vector<float> long_term_popularity;  // By trained item.

  // From any item file: its items that the log lacked or that it marked as unavailable, and when it
  // was saved.
  Catalog listing;
  absl::Time listed_at = absl::InfinitePast();

 private:
  struct Lazy {
    std::once_flag once;
    std::unique_ptr<ContentNeighbours> neighbours;
  };
  std::unique_ptr<Lazy> lazy_ = std::make_unique<Lazy>();
};

}  // namespace spare
