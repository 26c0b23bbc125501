// The fused engine's resident form: a block keeps one run on chip for many generations.
//
// Teams hold the particles in registers, and gBest lies in shared memory. gBest seldom changes, so
// most generations cost one barrier, at which the block asks whether anyone beat it. Global memory
// is read and written only at the ends of a launch, unless the rule has peers or the objective
// takes the whole point.
// Limits: pop * LANES <= SEATS * blockDim.x, and a row has exactly CHUNKS chunks.
#include "../hand.cuh"
#include "../leader.cuh"

DEVICE void adopt_first(News mine, Hand& hand, Leader& leader) {
    const News news = first_in_block(mine);
    hand.share(news.best.particle,
               [&](int i, const Real4& quad) { store4(leader.row + i, quad); });
    leader.replace(news.generation, news.best.score);
    __syncthreads();
}

KERNEL(MAX_BLOCK) void run_resident(const Swarm swarm) {
    if (!goes_on(swarm, swarm.generation, blockIdx.x)) return;
    const Rule rule = make_rule(swarm);
    Hand hand(swarm, rule, [&](int nth) { return take_seat(swarm, blockIdx.x, nth); });
    Leader leader(swarm, blockIdx.x, true);

    int generation = swarm.generation;
    if (generation == 0) {
        const News mine = hand.start();
        hand.show_peers(generation++);
        adopt_first(mine, hand, leader);
    } else {
        hand.load(generation - 1);
    }
    for (; generation <= leader.last; ++generation) {
        const bool improved = hand.advance(generation, leader.gbest());
        hand.show_peers(generation);
        if (__syncthreads_or(improved && hand.beats(leader.score)))
            adopt_first(hand.news(generation, leader.score), hand, leader);
    }
    hand.store(leader.last);
    leader.store();
}
