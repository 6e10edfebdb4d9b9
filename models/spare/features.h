#pragma once

#include <array>
#include <cstddef>

namespace spare {

// What the second stage knows about a candidate, each scaled to about unit range.
//
// The order is part of the stored format. All are continuous in the first stage's scores, so
// rounding cannot make a ranker's score jump.
struct Features {
  // From the first stage.
  float log_probability;  // Among the best items from outside the session.
  float gap_to_best;
  float cosine_to_last;
  float cosine_to_previous;  // The distinct item before the last.
  float highest_cosine;      // To a session item other than itself.
  float mean_cosine;

  // From the session.
  float in_session;
  float log_views;
  float freshness;  // 1 / (1 + age), an age being counted in events.
  float log_age;
  float log_distinct_age;
  float is_last;
  float is_second_last;
  float is_first;
  float decayed_views;
  float followed_last;  // Times it came after the item that is now last.
  float preceded_last;

  // From the graph, for the last item,
  float log_after_last;
  float chance_after_last;
  float log_before_last;
  float log_with_last;
  float link_to_last;
  float path_from_last;
  float link_to_previous;

  // and over the session's newest distinct items.
  float decayed_links;
  float decayed_paths;
  float decayed_chance_after;
  float strongest_link;
  float mean_chance_together;
  float log_together;
  float log_linked_items;
  float linked_share;

  // From the item: see ItemStatistics.
  float log_events;
  float log_sessions;
  float log_season_sessions;
  float log_recent_sessions;
  float log_latest_sessions;
  float return_rate;
  float stay_rate;
  float entry_rate;
  float first_seen;
  float last_seen;

  // The same for all of a session's candidates.
  float best_logit;
  float log_length;
  float distinct_share;
  float last_repeats_itself;
  float last_is_a_return;
  float last_log_events;
  float last_return_rate;
  float last_exit_rate;
  float last_recent_sessions;
  float coherence;  // The last item's mean cosine to the others.
};

inline constexpr size_t kFeatureCount = sizeof(Features) / sizeof(float);
using FeatureArray = std::array<float, kFeatureCount>;

}  // namespace spare
