// A group: the adjacent blocks that share a run, and the meetings at which they exchange news.
//
// At a meeting each block posts its news, or that it has none, and waits for the others' posts.
// A block with news posts that particle's pBest too. Every 64-bit word of a post carries a stamp of
// the meeting, so a reader knows it is fresh with no fence or atomic. Meetings use two mailboxes in
// turn, since a quick block may be posting for the next while a slow one still reads.
// Limits: all blocks must run at once (a cooperative launch), and mailboxes start as zeros.
#pragma once

#include "../common/cooperative.cuh"
#include "leader.cuh"
#include "news.cuh"

class Group {
    static constexpr int SCORE_WORDS = sizeof(Score) / 4, REAL_WORDS = sizeof(real) / 4;
    static constexpr int QUAD_WORDS = 4 * REAL_WORDS;
    static constexpr int NEWS_WORDS = 4;  // a memory sector, so that two blocks never write one

    const Swarm& swarm;
    u32 meeting = 0;

  public:
    DEVICE explicit Group(const Swarm& swarm) : swarm(swarm) {}

    // The group takes runs number, number + count, and so on.
    DEVICE int number() const { return blockIdx.x / swarm.blocks_per_run; }
    DEVICE int count() const { return gridDim.x / swarm.blocks_per_run; }
    DEVICE int rank() const { return blockIdx.x % swarm.blocks_per_run; }

    // The seat of this block's nth particle.
    DEVICE Seat seat(int run, int nth) const {
        Seat seat = take_seat(swarm, run, rank() * swarm.particles_per_block + nth);
        seat.taken = seat.taken && nth < swarm.particles_per_block;
        return seat;
    }

    // Every thread of the group brings its news and gets the first, with the rank of its block in
    // place of the particle. If a block has any, all of its threads call share(particle, post),
    // which must call post(i, quad) for each quad of that particle's pBest.
    template <class Share> DEVICE News meet(News mine, Share share) {
        ++meeting;
        mine = first_in_block<0>(mine);
        if (threadIdx.x == 0) {
            if (TWO_PBESTS) fence_blocks();
            post<SCORE_WORDS>(news_of(rank()), news_stamp() | mine.generation, mine.best.score);
        }
        if (mine)
            share(mine.best.particle, [&](int i, const Real4& quad) {
                post<QUAD_WORDS>(row_of(rank()) + i * REAL_WORDS, meeting, quad);
            });

        News first = no_news();
        for (int other = threadIdx.x; other < swarm.blocks_per_run; other += blockDim.x) {
            Score score;
            const u32 label = await<SCORE_WORDS>(news_of(other), news_stamp(), ~NEVER, score);
            if (TWO_PBESTS) fence_blocks();
            if ((label & NEVER) != NEVER)
                first = first_of(first, News{int(label & NEVER), {score, other}});
        }
        return first_in_block<1>(first);
    }

    // Makes the last meeting's news the block's gBest.
    DEVICE void adopt(News news, Leader& leader) const {
        for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x) {
            Real4 quad;
            await<QUAD_WORDS>(row_of(news.best.particle) + i * REAL_WORDS, meeting, ~0u, quad);
            store4(leader.row + i, quad);
        }
        leader.replace(news.generation, news.best.score);
        __syncthreads();
    }

  private:
    // News is posted at every meeting, so one bit tells it from the last in the same mailbox.
    DEVICE u32 news_stamp() const { return (meeting + 1) / 2 << 31; }

    DEVICE size_t slot(int other) const {
        return meeting % 2 * gridDim.x + blockIdx.x - rank() + other;
    }

    DEVICE u64* news_of(int other) const { return swarm.mailboxes + slot(other) * NEWS_WORDS; }

    DEVICE u64* row_of(int other) const {
        return swarm.mailboxes + 2 * gridDim.x * NEWS_WORDS +
               slot(other) * swarm.stride * REAL_WORDS;
    }

    template <int WORDS> struct Pieces { u32 piece[WORDS]; };

    template <int WORDS, class T> static DEVICE void post(u64* words, u32 label, const T& value) {
        const auto pieces = same_bits<Pieces<WORDS>>(value);
        UNROLL for (int k = 0; k < WORDS; ++k)
            publish(words + k, u64(label) << 32 | pieces.piece[k]);
    }

    // Waits until the masked bits of every word's label are the stamp, and returns the label.
    template <int WORDS, class T>
    static DEVICE u32 await(const u64* words, u32 stamp, u32 mask, T& value) {
        for (;; keep_waiting()) {
            Pieces<WORDS> pieces;
            u32 label, stale = 0;
            UNROLL for (int k = 0; k < WORDS; ++k) {
                const u64 word = peek(words + k);
                pieces.piece[k] = u32(word), label = u32(word >> 32);
                stale |= (label ^ stamp) & mask;
            }
            value = same_bits<T>(pieces);
            if (!stale) return label;
        }
    }
};
