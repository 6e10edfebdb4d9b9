#pragma once

#include <string>

#include "core/catalog_snapshot.h"
#include "google/protobuf/message.h"
#include "storage/versions/component.h"

// Catalogues and snapshots as the store's components. A failure to load is in the component's
// status.
namespace spare {

void SaveMessage(const std::string& name, const google::protobuf::Message& message, Component& to);
void LoadMessage(const std::string& name, Component& from, google::protobuf::Message& message);

void Save(const Catalog& catalog, Component& to, const std::string& name = "items");
void Load(Component& from, Catalog& catalog, const std::string& name = "items");

// `to` borrows from the snapshot.
void Save(const CatalogSnapshot& snapshot, Component& to);
void Load(Component& from, CatalogSnapshot& snapshot);

// In format 1, a version's item file is merged into its trained items, and the rest of the file is
// in the component `listing`. This takes the file out of both.
CatalogSnapshot UpgradeListing(Component& listing, Catalog& trained);

}  // namespace spare
