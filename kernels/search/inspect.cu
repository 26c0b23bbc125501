// Looks at one solution, for `problem.cost` and `problem.check`. One team does each kernel.
#include "workspace.cuh"

namespace cuda_sso {

// Takes x0 into the first workspace, and answers with its cost.
KERNEL(1024) FLATTENED void take_solution(const Job job) {
    for_my_searches(job, [&](Team& team, int) {
        Workspace workspace(job, 0, worst<Cost>());
        copy(team, workspace.x(), job.x0, job.n);
        team.sync();
        const Cost cost = workspace.evaluate(team);
        if (team.rank() == 0) *job.answers = cost;
    });
}

// The first answer is x's cost, and the second the index of a move. After them this writes the
// move's change under no bar, and under one that it just beats. It makes the move, into `found`.
KERNEL(1024) FLATTENED void try_move(const Job job) {
    for_my_searches(job, [&](Team& team, int) {
        Workspace workspace(job, 0, worst<Cost>());
        Cost* const answers = job.answers;
        workspace.problem.current = answers[0];
        workspace.problem.moves.word = u32(job.seed);
        const Move move = workspace.moves().at(Index(answers[1]));
        const Change change = workspace.problem.change(move, worst<Change>());
        const double a_little = IS_WHOLE<Cost> ? 1 : 1e-9 * fabs(double(change)) + 1e-300;
        const Change bar = change + Change(a_little);
        const bool may_beat = workspace.problem.may_beat(move, bar);
        const Change tight = may_beat ? workspace.problem.change(move, bar) : worst<Change>();
        team.sync();
        workspace.make_move(team, {change, move.index}, [&](Move) {
            answers[2] = change;
            answers[3] = tight;
        });
        team.sync();
        copy(team, job.found, workspace.x(), job.n);
    });
}

}  // namespace cuda_sso
