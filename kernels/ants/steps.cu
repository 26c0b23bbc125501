// Searches that an ant's warp does alone, in the launch that builds its solution.
//
// The search gives step(job, team, ant), which returns how many moves its work was worth.
#include "engine.cu"

namespace cuda_sso {

DEVICE void take_turn(const Job& job, Team& team, Search& search, Ant& ant, bool is_new) {
    for (i64 spent = 0; !ant.is_over && spent < job.move_budget;)
        spent += search.step(job, team, ant);
}

}  // namespace cuda_sso
