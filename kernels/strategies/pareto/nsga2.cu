// NSGA-II: Deb, Pratap, Agarwal and Meyarivan, "A Fast and Elitist Multiobjective Genetic
// Algorithm" (2002). The distribution indices are pymoo's. The paper has a p_c of 0.9, but pairs
// that are not crossed often give copies of their parents, which pymoo draws again and we do not.
using namespace variation;  // variation.cuh

struct Parameters {
    double crossover = 1;  // p_c, the share of pairs that are crossed
    double eta_c = 15;     // the higher, the nearer children are to their parents
    double mutated = 1;    // n p_m, how many variables of a child are mutated on average
    double eta_m = 20;
};

struct Strategy : ParetoRun {
    static constexpr int LEAST_POP = 2;

    Vector<Mates> mates = vector<Mates>((most_pop + 1) / 2);

    // Every parent enters two tournaments. With rivals drawn at random, some would enter none, and
    // the ends of a front would be lost more often.
    DEVICE void ask() {
        const Shuffle one(parents, rng), other(parents, rng);
        each_random((pop + 1) / 2, [&](int n, Rng& rng) {
            const auto entrant = [&](int k) { return k < parents ? one[k] : other[k % parents]; };
            const int first = tournament(entrant(4 * n), entrant(4 * n + 1));
            const int second = tournament(entrant(4 * n + 2), entrant(4 * n + 3));
            mates[n] = Mates{first, second, rng.uniform() < parameters.crossover};
        });
        crossover(*this, mates, parameters.eta_c);
        mutate(*this, parameters.mutated, parameters.eta_m);
    }

    DEVICE void tell() {
        sort_fronts(pop);
        measure_crowding();
        order_by_room();
        keep(pop);
    }

    // As in Deb's own code and in pymoo, a better front wins only if it dominates. The paper's
    // comparison of fronts loses diversity sooner. The parents are sorted, so a is never worse.
    DEVICE int tournament(int one, int other) const {
        const int a = smaller(one, other), b = larger(one, other);
        const bool is_clear = rank[b] >= UNSORTED || dominates(f[a], a, f[b], b);
        return is_clear || room[a] >= room[b] ? a : b;
    }
};
