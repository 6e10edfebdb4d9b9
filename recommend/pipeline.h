#pragma once

#include "recommend/call.h"

namespace spare {

// Gives each call that has not failed a result or an error, from its own recommender, on this
// thread. Calls for the same version go through its model together, but a result depends on its own
// request only. An error from the checkpoint fails every call that is not finished.
//
// The stages are in request.h (decoding, before this), query.h, strategies.h, and reply.h
// (encoding, after this).
void Answer(Calls calls, Checkpoint checkpoint = NeverStop);

}  // namespace spare
