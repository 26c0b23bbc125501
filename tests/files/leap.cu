// A careless rule for tests: it ignores the bounds, and has a parameter named as a flag is.
struct Parameters {
    double length = 0.1;
    double seed = 0;
};

struct Rule : RuleDefaults {
    real length;

    DEVICE explicit Rule(const Parameters& parameters) : length(real(parameters.length)) {}

    DEVICE real move(const Particle& p, Variable& v) const {
        return v.gbest + length * v.width * (2 * uniform(v.word[0]) - 1);
    }
};
