// Golomb rulers: marks whose differences are all distinct, on as short a ruler as can be.
//
// A ruler costs its length. Marks that are no ruler cost FAULT for each difference that is zero or
// repeats another. Once a run has a ruler, its marks must lie below that length, so the searches
// only ever have to remove faults.
//
// For each mark, the notes hold the other marks and their differences as sets of bits. The
// differences to a new place are those marks, shifted by it: a move takes O(length / 32).
struct Problem : Basics {
    static constexpr int FAULT = 1000000;

    const int words = moves.upper / 32 + 1, top = 32 * words - 1;

    // Each set of marks is followed by as many empty words, into which a shift may read.
    u32* const others = notes<u32>(n * 2 * words);
    u32* const mirrored = notes<u32>(n * 2 * words);  // at top - mark
    u32* const differences = notes<u32>(n * words);

    static DEVICE Value highest_value(Cost record) {
        return record < FAULT ? Value(record - 1) : worst<Value>();
    }

    // Word w of mark i's set, shifted down.
    DEVICE u32 shifted(const u32* sets, int i, int w, int shift) const {
        const u32* const from = sets + 2 * words * i + w + (shift >> 5);
        return u32((u64(from[1]) << 32 | from[0]) >> (shift & 31));
    }

    DEVICE void prepare(Team& team) const {
        each(team, n * words, [&](int item) {
            const int i = item / words, w = item % words, at = 2 * words * i;
            u32 bits = 0;
            for (int k = 0; k < n; ++k) bits |= u32(k != i && x[k] >> 5 == w) << (x[k] & 31);
            others[at + w] = bits;
            mirrored[at + words - 1 - w] = reverse_bits(bits);
            others[at + words + w] = mirrored[at + words + w] = 0;
        });
        team.sync();
        each(team, n * words, [&](int item) {
            const int i = item / words, w = item % words;
            u32 bits = 0;
            for (int k = 0; k < n; ++k) bits |= k == i ? 0 : shifted(others, i, w, x[k]);
            differences[item] = bits | (w == 0);
        });
    }

    DEVICE void moved(Team& team, NewValue made) const { prepare(team); }

    // If mark i stood at this place.
    DEVICE int cost_with(int i, int place) const {
        int distinct = -1;  // zero is in every set of differences
        for (int w = 0; w < words; ++w) {
            distinct += count_bits(differences[i * words + w] | shifted(others, i, w, place) |
                                   shifted(mirrored, i, w, top - place));
        }
        const int faults = pairs_below<int>(n) - distinct;
        if (faults) return FAULT * faults;
        int low = place, high = place;
        for (int k = 0; k < n; ++k)
            if (k != i) low = smaller(low, x[k]), high = larger(high, x[k]);
        return high - low;
    }

    DEVICE Cost cost() const { return cost_with(0, x[0]); }

    DEVICE Change change(NewValue move, Change bar) const {
        return cost_with(move.i, move.value) - Change(current);
    }
};
