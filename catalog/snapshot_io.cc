#include "catalog/snapshot_io.h"

#include <algorithm>
#include <numeric>

#include "spare/store/v1/version.pb.h"

namespace spare {

void SaveMessage(const std::string& name, const google::protobuf::Message& message, Component& to) {
  to.PutBytes(name, message.GetTypeName(), message.SerializeAsString());
}

void LoadMessage(const std::string& name, Component& from, google::protobuf::Message& message) {
  if (!message.ParseFromString(from.LoadTensor(name, message.GetTypeName()).owned))
    from.Fail(name + " does not parse");
}

void Save(const Catalog& catalog, Component& to, const std::string& name) {
  google::protobuf::Arena arena;
  auto& stored = *google::protobuf::Arena::Create<store::v1::Catalog>(&arena);
  for (ItemIndex item = 0; item < catalog.size(); ++item) stored.add_item_ids(catalog.id(item));
  for (const Catalog::Attribute& given : catalog.attributes()) {
    auto* attribute = stored.add_attributes();
    attribute->set_name(given.name);
    attribute->mutable_values()->Assign(given.values.begin(), given.values.end());
  }
  for (const ItemIndex item : catalog.unavailable().items()) stored.add_unavailable(item);
  SaveMessage(name, stored, to);
}

void Load(Component& from, Catalog& catalog, const std::string& name) {
  google::protobuf::Arena arena;
  auto& stored = *google::protobuf::Arena::Create<store::v1::Catalog>(&arena);
  LoadMessage(name, from, stored);
  catalog.Reserve(stored.item_ids().size());
  for (const std::string& id : stored.item_ids()) catalog.Intern(id);
  for (auto& attribute : *stored.mutable_attributes()) {
    if (attribute.values().size() != catalog.size())
      return from.Fail("its attributes do not fit its items");
    auto& values = *attribute.mutable_values();
    catalog.AddAttribute(
        {attribute.name(), {std::move_iterator(values.begin()), std::move_iterator(values.end())}});
  }
  ItemSet unavailable;
  for (const uint32_t item : stored.unavailable()) {
    if (item >= catalog.size()) return from.Fail("it hides an item that it lacks");
    unavailable.Add(static_cast<ItemIndex>(item));
  }
  catalog.SetUnavailable(std::move(unavailable));
}

void Save(const CatalogSnapshot& snapshot, Component& to) {
  Save(snapshot.items, to);
  Save(snapshot.dropped, to, "dropped");
  to.Put("dropped_at", "i64", snapshot.dropped_at);
  to.Put("parents", "i32", snapshot.parents);
  to.Put("sources", "u32", snapshot.sources);
  store::v1::Snapshot about;
  for (const auto& [digest, saved_at] : snapshot.files) {
    store::v1::Snapshot::File& file = *about.add_files();
    file.set_digest(digest);
    file.set_saved_at(saved_at);
  }
  for (const auto& [well_known, own] : snapshot.aliases) {
    about.add_well_known_names(well_known);
    about.add_own_names(own);
  }
  about.mutable_former_attributes()->Assign(snapshot.former_attributes.begin(),
                                            snapshot.former_attributes.end());
  for (const ItemIndex row : snapshot.in_stock.items()) about.add_in_stock(row);
  SaveMessage("about", about, to);
}

void Load(Component& from, CatalogSnapshot& snapshot) {
  Load(from, snapshot.items);
  Load(from, snapshot.dropped, "dropped");
  snapshot.dropped_at = from.Load<int64_t>("dropped_at", "i64");
  snapshot.parents = from.Load<ItemIndex>("parents", "i32");
  snapshot.sources = from.Load<uint32_t>("sources", "u32");
  store::v1::Snapshot about;
  LoadMessage("about", from, about);
  for (const auto& file : about.files()) snapshot.files.push_back({file.digest(), file.saved_at()});
  for (int i = 0; i < std::min(about.well_known_names().size(), about.own_names().size()); ++i)
    snapshot.aliases[about.well_known_names(i)] = about.own_names(i);
  snapshot.former_attributes.assign(about.former_attributes().begin(),
                                    about.former_attributes().end());
  for (const uint32_t row : about.in_stock()) snapshot.in_stock.Add(static_cast<ItemIndex>(row));
  if (snapshot.files.empty()) from.Fail("it has no date");
}

CatalogSnapshot UpgradeListing(Component& listing, Catalog& trained) {
  Catalog rest;
  Load(listing, rest);
  CatalogSnapshot snapshot;
  for (const int64_t time : listing.Load<int64_t>("time", "i64"))
    snapshot.files.push_back({"", time});
  if (snapshot.files.empty()) listing.Fail("it has no date");

  // An unavailable item that the listing lacks was not in the file.
  Catalog& items = snapshot.items;
  for (ItemIndex item = 0; item < trained.size(); ++item) {
    if (!trained.unavailable().Contains(item)) items.Intern(trained.id(item));
  }
  ItemSet unavailable;
  for (ItemIndex row = 0; row < rest.size(); ++row) {
    const ItemIndex item = items.Intern(rest.id(row));
    if (rest.unavailable().Contains(row)) unavailable.Add(item);
  }
  items.SetUnavailable(std::move(unavailable));

  std::vector<ItemIndex> all(trained.size());
  std::iota(all.begin(), all.end(), 0);
  Catalog from_log = trained.Select(all, /*with_attributes=*/false);
  snapshot.sources.assign(CatalogSnapshot::kFirstAttribute * items.size(), 1);
  for (const auto& [name, values] : trained.attributes()) {
    Catalog::Attribute in_file = {name, std::vector<std::string>(items.size())};
    Catalog::Attribute in_log = {name, std::vector<std::string>(trained.size())};
    const Catalog::Attribute* listed = rest.FindAttribute(name);
    for (ItemIndex row = 0; listed != nullptr && row < rest.size(); ++row)
      in_file.values[items.Find(rest.id(row)).value_or(0)] = listed->values[row];
    for (const ItemIndex item : all) {
      const std::optional<ItemIndex> row =
          listed == nullptr ? std::nullopt : items.Find(trained.id(item));
      (row ? in_file.values[*row] : in_log.values[item]) = values[item];
    }
    if (!std::ranges::all_of(in_log.values, &std::string::empty))
      from_log.AddAttribute(std::move(in_log));
    if (listed == nullptr) continue;
    // Its empty cells cleared nothing.
    for (const std::string& value : in_file.values)
      snapshot.sources.push_back(value.empty() ? 0 : 1);
    items.AddAttribute(std::move(in_file));
  }
  trained = std::move(from_log);
  return snapshot;
}

}  // namespace spare
