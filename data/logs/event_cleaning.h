#pragma once

#include "data/logs/account.h"
#include "data/logs/event.h"

// These take events that SortSessions has sorted, keep their order, and account for what they drop.
namespace spare {

// Whether all times are midnight in some zone, which may have summer time. There must be events.
bool AreWholeDays(const Events& events);

// Keeps one of the rows that are the same in every column, unless the log's times are whole days:
// a shopper can view an item twice in a day.
void DropDuplicates(Events& events, int threads, Account& account);

// Drops the events of bots' sessions, but no purchase. Sessions end at pauses longer than `gap`,
// and the items are below `items`.
void DropBots(uint64_t gap, size_t items, int threads, Events& events, Account& account);

}  // namespace spare
