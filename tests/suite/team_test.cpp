// Threads stand in for processes, so that sharing runs on every back end, the emulated GPU
// included.
#include "support.h"

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <future>
#include <utility>

namespace {

class Team {
public:
    explicit Team(int members) : size(members) {}

    // Each member's outcome. Only the last has the observer.
    std::vector<Outcome> run(rgd_command_function *command, const std::string &options,
                             const rgd_observer *observer = nullptr) {
        std::vector<std::future<Outcome>> members;
        members.reserve(size);
        for (int rank = 0; rank < size; rank++)
            members.push_back(std::async(std::launch::async, [&, rank] {
                const Settings settings(options);
                const rgd_team team = {rank, size, rank, size, add_up, this};
                EXPECT_EQ(rgd_set_team(settings.get(), &team, nullptr), RGD_OK);
                return Outcome(command, settings, rank == size - 1 ? observer : nullptr);
            }));
        std::vector<Outcome> outcomes;
        outcomes.reserve(size);
        for (auto &member : members)
            outcomes.push_back(member.get());
        return outcomes;
    }

    int reductions = 0;

private:
    // Fails, rather than hangs, if a member does not come.
    static bool add_up(void *context, double *values, size_t count) {
        Team &team = *static_cast<Team *>(context);
        std::unique_lock<std::mutex> lock(team.mutex);
        team.sums.resize(count);
        std::transform(values, values + count, team.sums.begin(), team.sums.begin(), std::plus<>());
        const int mine = team.reductions;
        if (++team.arrived == team.size) {
            team.result = std::exchange(team.sums, {});
            team.arrived = 0, team.reductions++;
            team.done.notify_all();
        }
        if (!team.done.wait_for(lock, std::chrono::seconds(60),
                                [&] { return team.reductions > mine; }))
            return false;
        std::ranges::copy(team.result, values);
        return true;
    }

    int size, arrived = 0;
    Vector sums, result;
    std::mutex mutex;
    std::condition_variable done;
};

ON_EVERY_DEVICE(Teams);

TEST_P(Teams, AnySizeGivesTheResultOfOneWithOneReductionAStep) {
    for (const char *problem :
         {"samples=50 bias runs=2", "samples=50 source=regenerated", "samples=50 batch=7",
          "samples=20 fresh-every=2", "samples=1 fresh-every=1"}) {
        const std::string options = on(problem) + " dim=5 precision=f64 tol=0 steps=6";
        const Outcome alone(rgd_train, options);
        for (const int size : {2, 3}) {
            Team team(size);
            for (const Outcome &member : team.run(rgd_train, options)) {
                EXPECT_TRUE(are_near(member.array("weights"), alone.array("weights"), 1e-14))
                    << problem;
                EXPECT_TRUE(json_equal(member.at("runs.0.positive_labels"),
                                       alone.at("runs.0.positive_labels")));
            }
            EXPECT_EQ(team.reductions, 1 + 7) << problem; // the labels, then each evaluation
        }
    }
}

TEST(TeamsOnCpu, StandardErrorsAreShared) {
    const std::string options = "device=cpu dim=5 precision=f64";
    EXPECT_NEAR(Team(3).run(rgd_grad, options)[1].number("grad_se"),
                Outcome(rgd_grad, options).number("grad_se"), 1e-14);
}

TEST(TeamsOnCpu, OneCancellationStopsAllAtTheSameStep) {
    const rgd_observer cancel = {
        nullptr, [](void *, const rgd_progress *at) { return std::isnan(at->loss); }};
    const Folder folder;
    const std::string options = "device=cpu dim=5 out=" + folder.path;
    for (const Outcome &member : Team(3).run(rgd_train, options, &cancel)) {
        EXPECT_EQ(member.status, RGD_INTERRUPTED);
        EXPECT_EQ(member.run().steps, 1);
    }
    EXPECT_TRUE(Team(2).run(rgd_train, options + " resume")[1].run().recovered);
}

TEST(TeamsOnCpu, ASweepWritesWhatOneProcessWould) {
    const Folder alone, shared;
    const std::string options = "device=cpu vary=dim=3,4 samples=30 runs=2 threads=1 out=";
    ASSERT_EQ(Outcome(rgd_sweep, options + alone.path + " trials=110").status, RGD_OK);
    ASSERT_EQ(Team(2).run(rgd_sweep, options + shared.path + " trials=50")[1].status, RGD_OK);
    EXPECT_EQ(Team(3).run(rgd_sweep, options + shared.path + " trials=110 resume")[2].number(
                  "cells.1.trials"),
              110);
    EXPECT_TRUE(shared.read("trials.csv") == alone.read("trials.csv"));
    EXPECT_EQ(shared.read("cells.csv"), alone.read("cells.csv"));
}

TEST(TeamsOnCpu, WhatCannotBeSharedIsRefused) {
    for (const char *options : {"source=lazy", "source=population", "source=stored batch=2"})
        EXPECT_EQ(Team(2).run(rgd_train, options)[0].status, RGD_BAD_INPUT) << options;
    EXPECT_EQ(Team(2).run(rgd_bench, "")[0].status, RGD_BAD_INPUT);
}

} // namespace
