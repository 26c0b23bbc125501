struct Problem : Basics {
    const Data<Cost> wanted = array(0);
    DEVICE Cost miss(int i, Value value) const { return (value - wanted[i]) * (value - wanted[i]); }
    DEVICE Cost cost() const {
        Cost sum = 0;
        for (int i = 0; i < n; ++i) sum += miss(i, x[i]);
        return sum;
    }
    DEVICE Change change(NewValue move, Change bar) const {
        return miss(move.i, move.value) - miss(move.i, x[move.i]);
    }
};
