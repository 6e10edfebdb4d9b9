#include "server/runtime/reloader.h"

#include <atomic>
#include <thread>

#include "absl/strings/str_join.h"
#include "storage/versions/files.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Reloading : public testing::Test {
 protected:
  // A version whose items are `prefix` and a digit, and "x" and "y".
  std::string Publish(const std::string& prefix, bool promote = true) const {
    Progress silent;
    const EventLog log = LogOf({"x y", prefix + "1 " + prefix + "2", prefix + "2 " + prefix + "3"});
    const Architecture& architecture = *Must(FindArchitecture("recent"));
    return Must(TrainAndPublish(log, architecture, {}, store_, silent,
                                {.force = true, .promote = promote}))
        .version;
  }

  absl::Status Start() {
    const auto log = [this](const std::string& line) {
      const std::scoped_lock lock(mutex_);
      lines_.push_back(line);
    };
    reloader_ = std::make_unique<Reloader>(
        store_, deployment_,
        Reloader::Options{.interval = absl::Milliseconds(1),
                          .log = log,
                          .on_load = [this](bool succeeded) { failures_ += succeeded ? 0 : 1; },
                          .on_poll =
                              [this](const Serving& /*serving*/, bool /*is_up_to_date*/) {
                                ++polls_;
                                polls_.notify_all();
                              }});
    absl::Status status = reloader_->LoadFirst();
    reloader_->Watch();
    return status;
  }

  void Await(absl::FunctionRef<bool()> holds) {
    for (int seen = polls_; !holds(); seen = polls_) polls_.wait(seen);
  }

  std::string Served() const {
    const auto serving = deployment_.serving();
    return serving->current == nullptr ? "" : serving->current->name();
  }

  Ids Lines() {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

  absl::Status SetAvailable(bool available) {
    v1::UpdateItemsRequest request;
    for (const char* id : {"x", "y"}) {
      request.add_items()->set_item_id(id);
      request.mutable_items()->rbegin()->set_available(available);
    }
    return deployment_.Update(request);
  }

  std::string Recommended() const {
    Ids ids = IdsOf(Must(SystemOf(deployment_.serving()->current).AskOne(RequestFor({}))));
    std::ranges::sort(ids);
    return absl::StrJoin(ids, " ");
  }

  fs::path ManifestOf(const std::string& version) const {
    return folder_.path() / "versions" / version / "manifest.json";
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
  Deployment deployment_{Must(OpenState(store_, {}, StateAccess::kOwn))};
  std::atomic<int> polls_ = 0;
  std::atomic<int> failures_ = 0;
  std::mutex mutex_;
  Ids lines_;
  std::unique_ptr<Reloader> reloader_;
};

TEST_F(Reloading, AnEmptyStoreIsWaitedOn) {
  ASSERT_OK(Start());
  EXPECT_THAT(deployment_.serving()->Choose(""),
              FailsWith(absl::StatusCode::kUnavailable, "no version"));
  const std::string version = Publish("a");
  Await([&] { return Served() == version; });
}

TEST_F(Reloading, AFailedLoadIsTriedAgainUntilTheFilesAreWhole) {
  const std::string good = Publish("a");
  ASSERT_OK(Start());
  const std::string next = Publish("b", false);
  const std::string manifest = Must(ReadFile(ManifestOf(next)));
  ASSERT_OK(WriteFileDurably(ManifestOf(next), manifest.substr(1)));
  ASSERT_OK(store_.ChangePointers([&](Pointers& pointers) {
    MakeCurrent(next, pointers);
    return absl::OkStatus();
  }));
  Await([&] { return failures_ >= 3; });
  EXPECT_EQ(Served(), good);
  EXPECT_THAT(Lines(), testing::ElementsAre(HasSubstr(next + " is damaged")));
  ASSERT_OK(WriteFileDurably(ManifestOf(next), manifest));
  Await([&] { return Served() == next; });
}

TEST_F(Reloading, StartedOnADamagedVersionItServesTheLastGoodOneAndSaysSo) {
  const std::string good = Publish("a");
  Publish("never current", false);
  fs::remove(ManifestOf(Publish("b")));
  ASSERT_OK(Start());
  EXPECT_EQ(Served(), good);
  EXPECT_THAT(Lines().front(), HasSubstr("Warning: NOT serving the current version"));
}

TEST_F(Reloading, StartedOnDamagedPointersItServesTheNewestThatPassedTheGate) {
  const std::string good = Publish("a");
  Publish("other ids");
  folder_.Write("pointers.json", "{");
  ASSERT_OK(Start());
  EXPECT_EQ(Served(), good);
}

TEST_F(Reloading, ACanaryTakesItsShareAndKeepsItsShoppers) {
  Publish("a");
  const std::string canary = Publish("b", false);
  ASSERT_OK(
      store_.ChangePointers([&](Pointers& pointers) { return SetCanary(canary, 20, pointers); }));
  ASSERT_OK(Start());
  const auto serving = deployment_.serving();
  int keyed = 0;
  int keyless = 0;
  for (int shopper = 0; shopper < 10000; ++shopper) {
    Request request;
    keyless += Must(serving->Route(request))->name() == canary ? 1 : 0;
    const std::string key = absl::StrCat(shopper);
    request.routing_key = key;
    ASSERT_EQ(Must(serving->Route(request)), Must(serving->Route(request)));
    keyed += Must(serving->Route(request))->name() == canary ? 1 : 0;
    request.model_version = canary;
    ASSERT_EQ(Must(serving->Route(request))->name(), canary);
  }
  EXPECT_NEAR(keyed, 2000, 250);
  EXPECT_NEAR(keyless, 2000, 250);
  ASSERT_OK(SetAvailable(false));
  EXPECT_EQ(Must(SystemOf(deployment_.serving()->canary).AskOne(RequestFor({}))).items().size(), 3);
}

TEST_F(Reloading, UpdatesAreWholeAndInForceWhileVersionsAreSwapped) {
  const Ids versions = {Publish("a"), Publish("b")};
  ASSERT_OK(Start());
  std::atomic<bool> done = false;
  const std::jthread reader([&] {
    while (!done) EXPECT_THAT(Recommended(), testing::MatchesRegex("(a1 a2 a3|b1 b2 b3)( x y)?"));
  });
  const std::jthread writer([&] {
    for (bool available = false; !done; available = !available) {
      ASSERT_OK(SetAvailable(available));
      ASSERT_EQ(Recommended().ends_with("x y"), available);
    }
  });
  const std::jthread other_writer([&] {
    v1::UpdateItemsRequest request;
    request.add_items()->set_item_id("x");
    for (int i = 0; !done; ++i) {
      (*request.mutable_items(0)->mutable_attributes())["n"] = absl::StrCat(i);
      ASSERT_OK(deployment_.Update(request));
    }
  });
  for (int swap = 0; swap < 20; ++swap) {
    const std::string& next = versions[swap % 2];
    Must(store_.ChangePointers([&](Pointers& pointers) {
      MakeCurrent(next, pointers);
      return absl::OkStatus();
    }));
    Await([&] { return Served() == next; });
  }
  done = true;
}

}  // namespace
}  // namespace spare
