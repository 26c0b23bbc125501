// Scans that the whole device shares. An ant's turn takes in what the last sweep found.
//
// The search cuts a scan into pieces, and gives
//
//     pieces(job, ant), moves_in_piece(job, ant)
//     scan(job, block, ant, first, end, part)   every job.parts-th piece from the first on
//     conclude(job, team, ant)                  makes the moves that the scan found
#include "engine.cu"

namespace cuda_sso {

// Where the part of the scan ends that begins at the ant's cursor.
DEVICE int end_of_turn(const Job& job, const Search& search, const Ant& ant) {
    const i64 affordable = job.move_budget / larger<i64>(search.moves_in_piece(job, ant), 1);
    return int(smaller<i64>(ant.cursor + larger<i64>(affordable, 1), search.pieces(job, ant)));
}

DEVICE void take_turn(const Job& job, Team& team, Search& search, Ant& ant, bool is_new) {
    if (is_new) return;
    ant.cursor = end_of_turn(job, search, ant);
    if (ant.cursor < search.pieces(job, ant)) return;
    ant.cursor = 0;
    search.conclude(job, team, ant);
}

// It follows each launch of advance_ants, with `parts` blocks for each of the same ants.
KERNEL(128) FLATTENED void sweep_ants(const Job job) {
    const SearchId id = search_at(job, job.first_search + blockIdx.x / job.parts);
    if (!is_at_work(job, id)) return;
    const Ant ant = job.ants[place_of(job, id)];
    const Search search = search_in(job, id, workspace_of(job, id));
    const int part = blockIdx.x % job.parts;
    search.scan(job, Block(), ant, ant.cursor + part, end_of_turn(job, search, ant), part);
}

}  // namespace cuda_sso
